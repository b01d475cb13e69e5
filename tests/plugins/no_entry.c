/* A library that is not a plug-in. */
int unrelated(void) { return 0; }
