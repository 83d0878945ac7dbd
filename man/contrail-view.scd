# ENVIRONMENT

*BROWSER*
	The program that opens the page, in place of *xdg-open*(1).

# EXIT STATUS

@STATUSES@

# SEE ALSO

*contrail*(1), *contrail-report*(1), *contrail-export*(1)

_view.md_ in the manual.
