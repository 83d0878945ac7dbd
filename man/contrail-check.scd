# EXIT STATUS

*0*
	Every rule passed.

*1*
	A line of the rules is wrong, a rule matches nothing, or the input cannot be read.

*2*
	Wrong usage.

*3*
	Inconclusive, for example because a gap or damage could hide a violation.

*4*
	A rule is violated.

Of 1, 4 and 3, the first that applies is the status.

Of many runs, one that cannot be read, or that lacks a row which others have, gives 3.

# SEE ALSO

*contrail*(1), *contrail-stats*(1), *contrail-report*(1)

_timing.md_, _chains.md_ and _campaigns.md_ in the manual.
