// Nothing to call: log.c runs when the program is loaded.
