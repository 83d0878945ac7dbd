# FILES

_$XDG\_CACHE\_HOME/contrail_, or _~/.cache/contrail_
	The recorder, compiled once for each compiler and set of flags. It may be deleted.

# EXIT STATUS

*0*
	Linked. Functions that are not traced in full are named on standard error.

*1*
	Failed, or with *--strict*, a selected function is not traced in full, or with *--manifest*,
	the linked file does not pass its checks.

*2*
	Wrong usage.

# SEE ALSO

*contrail*(1), *contrail-control*(1), *contrail-print*(1)

_link.md_ in the manual.
