/* How flopcast record tells the library that it preloads where to write. */
#pragma once

#define FC_RECORD_FOLDER "FLOPCAST_RECORD_INTO"
