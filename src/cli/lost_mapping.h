/* RAM images and the recorder's directories are mapped, so one that shrinks raises SIGBUS. */
#ifndef CONTRAIL_CLI_LOST_MAPPING_H
#define CONTRAIL_CLI_LOST_MAPPING_H

/* From now on that ends the program with an error that names the file. */
void lost_mapping_catch(void);

#endif
