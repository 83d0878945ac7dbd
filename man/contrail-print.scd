# EXIT STATUS

@STATUSES@

# SEE ALSO

*contrail*(1), *contrail-info*(1), *contrail-convert*(1)

_print.md_ in the manual.
