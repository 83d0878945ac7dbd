# EXIT STATUS

@STATUSES@

# SEE ALSO

*contrail*(1), *contrail-print*(1), *contrail-info*(1)

_convert.md_ in the manual.
