// Clocks and the calendar.
#include <stdio.h>
#include <sys/time.h>

#include "internal.h"

// Days are counted in eras of 400 years that start on 1 March, so a leap day ends its year.
enum { DAY = 86400, ERA = 146097, EPOCH = 719468 };

clock_t clock(void) { return anydsl_get_micro_time(); }
double difftime(time_t end, time_t start) { return end - start; }

time_t time(time_t *result) {
    time_t now = (uint64_t)anydsl_get_micro_time() / 1000000;
    return result ? *result = now : now;
}

int clock_gettime(int which, struct timespec *result) {
    uint64_t now = anydsl_get_micro_time();
    *result = (struct timespec){now / 1000000, now % 1000000 * 1000};
    return (void)which, 0;
}

int clock_getres(int which, struct timespec *result) { return (void)which, *result = (struct timespec){0, 1000}, 0; }
int timespec_get(struct timespec *result, int base) { return clock_gettime(CLOCK_REALTIME, result), base; }

int gettimeofday(struct timeval *result, void *zone) {
    uint64_t now = anydsl_get_micro_time();
    *result = (struct timeval){now / 1000000, now % 1000000};
    return (void)zone, 0;
}

OUT_OF_LINE int64_t floor_quotient(int64_t value, int divisor) { return value / divisor - (value % divisor < 0); }

// The day on which a month starts. Months count from January 1900, and days from 1970.
OUT_OF_LINE int64_t first_day(int64_t month) {
    month += 1900 * 12 - 2;
    int64_t era = floor_quotient(month, 4800);
    unsigned within = month - era * 4800, year = within / 12;
    return era * ERA + 365 * year + year / 4 - year / 100 + (153 * (within % 12) + 2) / 5 - EPOCH;
}

struct tm *gmtime_r(const time_t *when, struct tm *result) {
    int64_t day = floor_quotient(*when, DAY), month = floor_quotient(day * 4800, ERA) + 70 * 12 + 1;
    while (first_day(month) > day) month--;
    int64_t year = floor_quotient(month, 12);
    if (year != (int)year) return NULL;
    unsigned second = *when - day * DAY;
    *result = (struct tm){
        .tm_sec = second % 60, .tm_min = second / 60 % 60, .tm_hour = second / 3600,
        .tm_mday = day - first_day(month) + 1, .tm_mon = month - 12 * year, .tm_year = year,
        .tm_wday = day + 4 - 7 * floor_quotient(day + 4, 7), .tm_yday = day - first_day(12 * year),
    };
    return result;
}

struct tm *gmtime(const time_t *when) {
    static struct tm result;
    return gmtime_r(when, &result);
}

struct tm *localtime_r(const time_t *when, struct tm *result) { return gmtime_r(when, result); }
struct tm *localtime(const time_t *when) { return gmtime(when); }

time_t mktime(struct tm *date) {
    time_t day = first_day(12ll * date->tm_year + date->tm_mon) + date->tm_mday - 1;
    time_t when = day * DAY + 3600ll * date->tm_hour + 60ll * date->tm_min + date->tm_sec;
    return gmtime_r(&when, date) ? when : -1;
}

INLINE const char *expansion(int letter) {
    switch (letter) {
    case 'c': return "%a %b %e %T %Y";
    case 'D': case 'x': return "%m/%d/%y";
    case 'F': return "%Y-%m-%d";
    case 'r': return "%I:%M:%S %p";
    case 'R': return "%H:%M";
    case 'T': case 'X': return "%H:%M:%S";
    case 'h': return "%b";
    case 'n': return "\n";
    case 't': return "\t";
    case 'z': return "+0000";
    case 'Z': return "GMT";
    default: return NULL;
    }
}

INLINE void put_field(char text[32], int letter, const struct tm *date) {
    static const char days[7][10] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
    static const char months[12][10] = {"January", "February", "March", "April", "May", "June",
                                        "July", "August", "September", "October", "November", "December"};
    const char *name = NULL, *format = "%02d";
    int number = 0, since_monday = (date->tm_wday + 6) % 7;
    switch (letter) {
    case 'a': case 'A': name = days[date->tm_wday % 7u]; break;
    case 'b': case 'B': name = months[date->tm_mon % 12u]; break;
    case 'p': name = date->tm_hour < 12 ? "AM" : "PM"; break;
    case 'C': number = (date->tm_year + 1900) / 100; break;
    case 'd': number = date->tm_mday; break;
    case 'e': number = date->tm_mday, format = "%2d"; break;
    case 'H': number = date->tm_hour; break;
    case 'I': number = (date->tm_hour + 11) % 12 + 1; break;
    case 'j': number = date->tm_yday + 1, format = "%03d"; break;
    case 'm': number = date->tm_mon + 1; break;
    case 'M': number = date->tm_min; break;
    case 'S': number = date->tm_sec; break;
    case 'u': number = since_monday + 1, format = "%d"; break;
    case 'U': number = (date->tm_yday + 7 - date->tm_wday) / 7; break;
    case 'w': number = date->tm_wday, format = "%d"; break;
    case 'W': number = (date->tm_yday + 7 - since_monday) / 7; break;
    case 'y': number = (date->tm_year + 1900) % 100; break;
    case 'Y': number = date->tm_year + 1900, format = "%d"; break;
    default: number = letter, format = letter == '%' ? "%c" : "%%%c";
    }
    if (name) sprintf(text, "%.*s", letter >= 'a' ? 3 : 9, name);
    else sprintf(text, format, number);
}

size_t strftime(char *text, size_t size, const char *format, const struct tm *date) {
    size_t length = 0;
    for (; *format; format++) {
        char field[32] = {*format};
        if (*format == '%' && format[1]) {
            const char *parts = expansion(*++format);
            if (parts) strftime(field, sizeof field, parts, date);
            else put_field(field, *format, date);
        }
        for (char *byte = field; *byte; byte++, length++)
            if (length < size) text[length] = *byte;
    }
    if (length >= size) return 0;
    text[length] = 0;
    return length;
}

char *asctime(const struct tm *date) {
    static char text[32];
    return strftime(text, sizeof text, "%c\n", date) ? text : NULL;
}

char *ctime(const time_t *when) {
    struct tm date;
    return gmtime_r(when, &date) ? asctime(&date) : NULL;
}
