# EXIT STATUS

@STATUSES@

# SEE ALSO

*contrail*(1), *contrail-view*(1)

_view.md_ in the manual.
