CDSL ?= cdsl
CFLAGS ?= -O2

digest: main.c sha256.c
	$(CC) $(CFLAGS) -I. $^ -o $@

# This also writes sha256.h. A module of your own would be a prerequisite.
sha256.c:
	$(CDSL) build std::sha256 --emit c -o $@
