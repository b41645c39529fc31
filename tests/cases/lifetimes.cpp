// Thread-local objects die before static ones, in the opposite order of their making.
#include <stdio.h>

struct Noisy {
    char name;
    ~Noisy() { printf("%c", name); }
};

Noisy line_end{'\n'}, outer{'c'};
thread_local Noisy one{'b'}, two{'a'};

int main() { return one.name - two.name - 1; }
