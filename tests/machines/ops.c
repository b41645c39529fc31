// Pure functions of several kinds, to be made instructions.

unsigned churn(unsigned a, unsigned b) { return (a ^ (b >> 3)) * 2654435761u + (b << 7); }

int mad(int a, int b, int c) { return a * b + c; }

unsigned crc(unsigned sum, unsigned char byte) {
    sum ^= byte;
    for (int i = 0; i < 8; i++) sum = sum & 1 ? sum >> 1 ^ 0xedb88320 : sum >> 1;
    return sum;
}

unsigned sbox(unsigned x) {
    static const unsigned char box[16] = {7, 2, 13, 4, 0, 9, 15, 6, 11, 1, 14, 3, 8, 12, 5, 10};
    return box[x & 15] | box[x >> 4 & 15] << 4;
}

int clamp(int x) {
    if (x < 0) return 0;
    if (x > 255) return 255;
    return x;
}
