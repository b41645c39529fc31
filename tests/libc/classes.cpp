// What C++ needs at run time.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

struct Noisy {
    const char *name;
    Noisy(const char *name) : name(name) { std::printf("make %s\n", name); }
    ~Noisy() { std::printf("end %s\n", name); }
} global("global");

struct Base { virtual ~Base() {} int base = 1; };
struct Left : virtual Base { int left = 2; };
struct Right : virtual Base { int right = 3; };
struct Hidden { virtual ~Hidden() {} };
struct Both : Left, Right, private Hidden { Hidden *hidden() { return this; } Noisy noisy{"both"}; };
struct alignas(256) Aligned { char byte; };

__attribute__((noinline)) static void inspect(Base *base, Left *left, Hidden *hidden) {
    static Noisy local("local");
    Right *right = dynamic_cast<Right *>(left);
    std::printf("%d %d %d\n", dynamic_cast<Both *>(base) != nullptr, right ? right->right : 0, dynamic_cast<Left *>(hidden) != nullptr);
}

int main() {
    Both *both = new Both;
    Left *lefts = new (std::nothrow) Left[3];
    inspect(both, both, both->hidden());
    inspect(lefts, lefts + 1, nullptr);
    delete static_cast<Base *>(both);
    delete[] lefts;
    Aligned *volatile aligned = new Aligned;
    std::printf("%d %d %g %g\n", int(std::uintptr_t(aligned) % 256), int(sizeof std::sqrt(2.0f)), std::pow(2, 10), std::abs(-1.5));
    delete aligned;
}
