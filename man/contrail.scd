# ENVIRONMENT

*NO\_COLOR*
	If not empty, output to a terminal has no colour.

*XDG\_STATE\_HOME*
	What a target sends is kept in _contrail_ below this directory, which is
	_~/.local/state_ by default. See *--save* and *--no-save*.

A Linux program that is linked with the recorder writes its events to the file that
*CONTRAIL\_OUTPUT* names. _recorder.md_ in the manual has the other variables.

# FILES

These are found from where the program is, so an installation can be moved.

_PREFIX/lib/contrail/printers_
	Printer plugins, which need no *--plugin*. On Debian it is below _lib/ARCH_.

_PREFIX/share/contrail/recorder_
	The recorder's sources, for firmware and for *contrail link*.

_PREFIX/share/doc/contrail_
	The manual, in _docs_, and examples.

# EXIT STATUS

@STATUSES@

*4*
	*contrail check* found a violated rule.

# SEE ALSO

*babeltrace2*(1)
