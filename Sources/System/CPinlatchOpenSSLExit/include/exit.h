// Nothing to call: exit.c runs when the program is loaded.
