// Files through stdio and POSIX. It must print what it prints with the host's C library.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "vn:")) != -1;) printf("%c %s\n", option, option == 'n' ? optarg : "");
    const char *name = argv[optind];
    FILE *file = fopen(name, "w+");
    for (int i = 0; i < 3000; i++) fprintf(file, "%d %.2f\n", i, i / 4.0);
    printf("%ld\n", ftell(file));
    rewind(file);
    int whole, count = 0;
    double part, sum = 0;
    while (fscanf(file, "%d %lf", &whole, &part) == 2) count++, sum += whole + part;
    printf("%d %g %d\n", count, sum, feof(file) != 0);
    char text[32] = "";
    fseek(file, -7, SEEK_END), ungetc('x', file), fputs(fgets(text, sizeof text, file), stdout);
    fclose(file);

    int descriptor = open(name, O_RDWR);
    lseek(descriptor, 2, SEEK_SET), write(descriptor, "abc", 3), lseek(descriptor, 0, SEEK_SET);
    printf("%d %.6s\n", (int)read(descriptor, text, 6), text);
    close(descriptor);
    file = fopen(name, "a"), fputs("end", file), fclose(file);
    struct stat status;
    rename(name, "moved"), stat("moved", &status);
    printf("%ld %d\n", (long)status.st_size, S_ISREG(status.st_mode));
    remove("moved");
    file = fopen("moved", "r");
    printf("%d %s\n", !file, strerror(errno));
}
