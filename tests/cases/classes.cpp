// C++ without exceptions: static construction and destruction, virtual calls, new, templates, lambdas.
#include <stdio.h>

struct Shape {
    virtual ~Shape() { puts("shape gone"); }
    virtual int area() const = 0;
};

struct Square : Shape {
    explicit Square(int side) : side(side) { printf("square %d\n", side); }
    int area() const override { return side * side; }
    int side;
};

static Square early(2);
static volatile int seven = 7;

static Shape &lazy() {
    static Square square(seven);
    return square;
}

template <typename F> int total(Shape *const *shapes, int count, F weight) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += weight(i) * shapes[i]->area();
    return sum;
}

int main() {
    Shape *volatile made = new Square(3);
    Shape *shapes[] = {&early, made, &lazy(), &lazy()};
    int scale = seven;
    printf("%d\n", total(shapes, 4, [scale](int i) { return i + scale; }));
    delete made;
}
