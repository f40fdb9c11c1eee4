/* How flopcast record tells the library that it preloads where to write. */
#pragma once

#define FC_RECORD_FOLDER "FLOPCAST_RECORD_INTO"
#define FC_RECORD_NAME "FLOPCAST_RECORD_NAME" /* the folder as the user named it, for messages */
