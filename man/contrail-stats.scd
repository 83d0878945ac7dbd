# EXIT STATUS

@STATUSES@

# SEE ALSO

*contrail*(1), *contrail-check*(1), *contrail-view*(1)

_timing.md_, _chains.md_ and _campaigns.md_ in the manual.
