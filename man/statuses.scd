*0*
	Done. Events that the target itself lost are reported on standard error.

*1*
	Failed.

*2*
	Wrong usage.

*3*
	The input is cut or damaged. The output has what could be read.
