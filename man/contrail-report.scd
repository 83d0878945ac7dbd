# EXIT STATUS

@STATUSES@

A violated rule does not change the status. For that, see *contrail-check*(1).

# SEE ALSO

*contrail*(1), *contrail-view*(1), *contrail-check*(1)

_view.md_ in the manual.
