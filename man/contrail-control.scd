# EXIT STATUS

*0*
	The target took every statement.

*1*
	A statement was refused, or the target did not answer.

*2*
	Wrong usage.

# SEE ALSO

*contrail*(1), *contrail-link*(1), *contrail-print*(1)

_triggers.md_ in the manual.
