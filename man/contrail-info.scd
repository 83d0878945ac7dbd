# EXIT STATUS

@STATUSES@

# SEE ALSO

*contrail*(1), *contrail-print*(1), *contrail-stats*(1)

_print.md_ in the manual.
