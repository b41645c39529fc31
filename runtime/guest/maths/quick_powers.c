// Quick exponentials, logarithms and powers, to about 36 bits. A tie is then so rare that all
// sixteen lanes of a vector form seldom meet one.
#include "quick.h"

// 2^(i / 64), with 63 bits after the point.
static const uint64_t steps[] = {
    0x8000000000000000, 0x8164d1f3bc030773, 0x82cd8698ac2ba1d7, 0x843a28c3acde4046, 0x85aac367cc487b15,
    0x871f61969e8d1010, 0x88980e8092da8527, 0x8a14d575496efd9a, 0x8b95c1e3ea8bd6e7, 0x8d1adf5b7e5ba9e6,
    0x8ea4398b45cd53c0, 0x9031dc431466b1dc, 0x91c3d373ab11c336, 0x935a2b2f13e6e92c, 0x94f4efa8fef70961,
    0x96942d3720185a00, 0x9837f0518db8a96f, 0x99e0459320b7fa65, 0x9b8d39b9d54e5539, 0x9d3ed9a72cffb751,
    0x9ef5326091a111ae, 0xa0b0510fb9714fc2, 0xa27043030c496819, 0xa43515ae09e6809e, 0xa5fed6a9b15138ea,
    0xa7cd93b4e965356a, 0xa9a15ab4ea7c0ef8, 0xab7a39b5a93ed337, 0xad583eea42a14ac6, 0xaf3b78ad690a4375,
    0xb123f581d2ac2590, 0xb311c412a9112489, 0xb504f333f9de6484, 0xb6fd91e328d17791, 0xb8fbaf4762fb9ee9,
    0xbaff5ab2133e45fb, 0xbd08a39f580c36bf, 0xbf1799b67a731083, 0xc12c4cca66709456, 0xc346ccda24976407,
    0xc5672a115506dadd, 0xc78d74c8abb9b15d, 0xc9b9bd866e2f27a3, 0xcbec14fef2727c5d, 0xce248c151f8480e4,
    0xd06333daef2b2595, 0xd2a81d91f12ae45a, 0xd4f35aabcfedfa1f, 0xd744fccad69d6af4, 0xd99d15c278afd7b6,
    0xdbfbb797daf23755, 0xde60f4825e0e9124, 0xe0ccdeec2a94e111, 0xe33f8972be8a5a51, 0xe5b906e77c8348a8,
    0xe8396a503c4bdc68, 0xeac0c6e7dd24392f, 0xed4f301ed9942b84, 0xefe4b99bdcdaf5cb, 0xf281773c59ffb13a,
    0xf5257d152486cc2c, 0xf7d0df730ad13bb9, 0xfa83b2db722a033a, 0xfd3e0c0cf486c175,
};

// 512 / (1 + i / 128), rounded.
#define INVERSE(i) (131072 / (128 + (i)) + 1) / 2
#define INVERSE4(i) INVERSE(i), INVERSE(i + 1), INVERSE(i + 2), INVERSE(i + 3)
#define INVERSE16(i) INVERSE4(i), INVERSE4(i + 4), INVERSE4(i + 8), INVERSE4(i + 12)
#define INVERSE64(i) INVERSE16(i), INVERSE16(i + 16), INVERSE16(i + 32), INVERSE16(i + 48)
static const uint32_t inverses[] = {INVERSE64(0), INVERSE64(64), 256};

// ln(512 / inverses[i]), with 56 bits after the point.
static const uint64_t logarithms[] = {
    0x00000000000000, 0x020202aeb11bce, 0x0408159624d612, 0x0612494a3232b0, 0x0820aec4f3a222, 0x09ae45fd509835,
    0x0bc42cad1abbdd, 0x0dde75fe347a10, 0x0f7518e0035c3e, 0x11973bd1465567, 0x1333d7f8183f4b, 0x155e10050e0384,
    0x1700d30aeac0e1, 0x18a6477a91dc29, 0x1a4e7640b1bc38, 0x1c885801bc4b23, 0x1e3707ee30487b, 0x1fe89139dbd566,
    0x219cfd9b998519, 0x235456fc47ee54, 0x250ea778235749, 0x26cbf9602b202c, 0x288c573b9367b8, 0x2a4fcbc9436b1a,
    0x2c1662016128ec, 0x2de02516ead577, 0x2f131b0a8898e6, 0x30e2426ea1d329, 0x32b4b5b9ee02fe, 0x348a8105cd560a,
    0x35c594dece57a9, 0x37a10e7077b15a, 0x38dff78de01ee1, 0x3ac142ff206a29, 0x3c04198c46b56a, 0x3deb5bc9b9ffcc,
    0x3f3238d96766f3, 0x411f98337a0edf, 0x426a95cb9b1b51, 0x445e3a089f91ef, 0x45ad732eb3edcd, 0x46fe658d69ae53,
    0x485115b43ae351, 0x4a506bec61adef, 0x4ba78af3848a18, 0x4d00784abb2e84, 0x4e5b38d66efd50, 0x5066d08f57a31d,
    0x51c63709c7106c, 0x532782785cb0f0, 0x548ab81ce28f5f, 0x55efdd4f2347eb, 0x5756f77d657cbf, 0x58c00c2ceab125,
    0x5a2b20fa71a850, 0x5b983b9abc65c8, 0x5d0761db19eec6, 0x5e7899a1f3ecf6, 0x5febe8ef605470, 0x616155ddb72feb,
    0x621cd960c9f33c, 0x63957e6cd26e0e, 0x651050d280c966, 0x668d570cef5ae7, 0x680c97b453f692, 0x68cd100893e9e3,
    0x6a4fb4f22b678e, 0x6bd4a549233742, 0x6d5be81118a425, 0x6e206a9966f24d, 0x6fab36789c6b45, 0x713866e11c8f07,
    0x71ffe71d155325, 0x7390bc60191d0d, 0x7524091b7be9ae, 0x75ee9eb679f67f, 0x7785ad5bbe43c1, 0x785228689c9b36,
    0x79ed0b0f76b5cd, 0x7abb74bab26431, 0x7c5a3dfec17148, 0x7d2a9fb80c64b3, 0x7ecd62bde92211, 0x7f9fc63ac0f4f8,
    0x814696b54b1fa4, 0x821b05f3b01d67, 0x83c5f8299e2b41, 0x849c7d72ec74d8, 0x864ba644a18e6e, 0x87244c308e670a,
    0x87fdaa109d23af, 0x89b29295f84326, 0x8a8e1fb794b091, 0x8b6a69c608cfd4, 0x8d2539c5bd19e3, 0x8e03c24d730039,
    0x8ee30cef034a21, 0x90a3edd23d1c9d, 0x918586c5f5e4bf, 0x9267e737c06cd3, 0x942f0421651c1c, 0x9513c368760837,
    0x95f94fcc20e1d9, 0x96dfaabd86fa16, 0x98aed221a03459, 0x9997a18a56bcad, 0x9a81456cec642e, 0x9b6bbf4e9a7eb6,
    0x9c5710b8cbb73a, 0x9d433b392b8889, 0x9f1e21c8c7bb63, 0xa00ce1092e5499, 0xa0fc7fc238eb08, 0xa1ecff97c91e26,
    0xa2de62326449d1, 0xa3d0a93f45169a, 0xa4c3d6706d5d84, 0xa6acea1fed5d0f, 0xa7a2d41ad270ca, 0xa899ab333fe2ba,
    0xa991713433c2ba, 0xaa8a27ede5eb14, 0xab83d135dc6333, 0xac7e6ee700261c, 0xad7a02e1b24efd, 0xae768f0be1ae2b,
    0xaf74155120c901, 0xb07297a2bc471c, 0xb17217f7d1cf7a,
};

// Rounds significand * 2^(exponent - 63), whose top bit is set. It gives 0 if an error of `doubt`
// units in bit 24 could change the result.
INLINE uint32_t rounded(uint64_t significand, int exponent, uint32_t doubt) {
    uint32_t top = significand >> 32, dropped = (top << 8 | (uint32_t)significand >> 24) & 0xffff;
    uint32_t bits = ((exponent + 126) << 23) + (((top >> 7) + 1) >> 1);
    return dropped - (0x8000 - doubt) <= 2 * doubt || !(top >> 31) ? 0 : bits;
}

// The bits of 2^power, or 0. The power is within 126 of zero, and has 55 bits after the point.
INLINE uint32_t raised(int64_t power, uint32_t doubt) {
    uint64_t base = steps[power >> 49 & 63];
    // `rest` has 38 bits after the point, and so has e^rest - 1.
    uint32_t rest = high_product(power >> 17, LN2.significand >> 32), small = rest >> 6;
    uint32_t sum = FRACTION(2) + high_product(small, FRACTION(6) + high_product(small, FRACTION(24)));
    uint32_t grown = rest + high_product(high_product(rest, small), sum);
    return rounded(base + ((base >> 32) * grown >> 6), power >> 55, doubt);
}

// The bits of 2^(x * factor / 2^63), or 0. `limit` is the largest |x| whose result is normal.
INLINE uint32_t exponential(uint32_t bits, uint64_t factor, float limit) {
    bool is_tiny = exponent_of(bits) < -24;
    if (RARELY(bits << 1 > BITS(limit) << 1)) return 0;
    int64_t power = times(bits, factor, 8);
    uint32_t result = raised(bits >> 31 ? -power : power, 24);
    return bits << 1 == 0 ? BITS(1.0f) : is_tiny ? 0 : result;
}

float expf(float x) {
    uint32_t bits = exponential(BITS(x), LOG2_E.significand, 87.0f);
    return RARELY(!bits) ? __trilane_expf(x) : FLOAT(bits);
}

float exp2f(float x) {
    uint32_t bits = exponential(BITS(x), 1ull << 63, 126.0f);
    return RARELY(!bits) ? __trilane_exp2f(x) : FLOAT(bits);
}

// The top half of a product, at most 3 too low.
INLINE uint64_t top_product(uint64_t left, uint64_t right) {
    return (left >> 32) * (right >> 32) + high_product(left >> 32, right) + high_product(left, right >> 32);
}

INLINE bool is_positive_and_normal(uint32_t bits) { return bits - (1 << 23) < 254u << 23; }

// ln(x) for such an x. Its significand is 0 if x is too near 1 for the result to have 36 bits.
INLINE Real natural_logarithm(uint32_t bits) {
    uint32_t significand = (bits & 0x7fffff) | 1 << 23, index = ((significand >> 15) - 255) >> 1;
    // The table brings the significand within 0.6% of 1, exactly. This is the rest, times 2^38.
    int32_t rest = significand * inverses[index] << 6, small = rest >> 6;
    int32_t square = signed_high_product(small, rest);
    int32_t sum = FRACTION(3) - (small >> 2) + (square >> 6) / 5;
    // ln(1 + rest) / rest - 1, times 2^39.
    int32_t factor = 2 * signed_high_product(square, sum) - rest;
    // With 56 bits after the point. Just below 1, the first two terms cancel exactly.
    int64_t result = exponent_of(bits) * (int64_t)logarithms[128] + logarithms[index];
    result += (int64_t)rest * (1 << 18) + ((int64_t)rest * factor >> 21);
    uint64_t size = result < 0 ? -result : result;
    uint32_t top = size >> 32, low = size, shift = __builtin_clz(top | 1);
    uint64_t whole = (uint64_t)(top << shift | low >> 1 >> (31 - shift)) << 32 | low << shift;
    return (Real){top < 1 << 6 ? 0 : whole, 7 - shift, result < 0};
}

// The bits of ln(x) * factor, or 0.
INLINE uint32_t logarithm(uint32_t bits, Real factor) {
    if (RARELY(!is_positive_and_normal(bits))) return 0;
    Real result = natural_logarithm(bits);
    if (factor.significand << 1) {
        uint64_t product = top_product(result.significand, factor.significand);
        bool is_short = !(product >> 63);
        result.significand = is_short ? product << 1 : product;
        result.exponent += factor.exponent + !is_short;
    }
    bits = rounded(result.significand, result.exponent, 48);
    return bits ? bits | (uint32_t)result.negative << 31 : 0;
}

float logf(float x) {
    uint32_t bits = logarithm(BITS(x), ONE);
    return RARELY(!bits && BITS(x) != BITS(1.0f)) ? __trilane_logf(x) : FLOAT(bits);
}

float log2f(float x) {
    uint32_t bits = logarithm(BITS(x), LOG2_E);
    return RARELY(!bits && BITS(x) != BITS(1.0f)) ? __trilane_log2f(x) : FLOAT(bits);
}

float log10f(float x) {
    uint32_t bits = logarithm(BITS(x), LOG10_E);
    return RARELY(!bits && BITS(x) != BITS(1.0f)) ? __trilane_log10f(x) : FLOAT(bits);
}

// The bits of x^y, or 0.
INLINE uint32_t power(uint32_t x, uint32_t y) {
    // A negative number has only whole powers, and the odd ones keep its sign.
    uint32_t places = 23 - exponent_of(y), whole = (y | 1 << 23) << (31 - places & 31);
    if (RARELY(!is_positive_and_normal(x << 1 >> 1) || (x >> 31 && (places > 23 || whole << 1)))) return 0;
    Real logarithm = natural_logarithm(x << 1 >> 1);
    uint64_t significand = y << 8 | 1u << 31;
    uint64_t factor = significand * (LOG2_E.significand >> 32) + high_product(significand, (uint32_t)LOG2_E.significand);
    uint32_t shift = 6 - logarithm.exponent - exponent_of(y);
    uint64_t size = top_product(logarithm.significand, factor) >> (shift & 31);
    if (RARELY(!logarithm.significand || shift > 31 || size >> 55 >= 126)) return 0;
    // The error of the logarithm grows with the power.
    uint32_t bits = raised(logarithm.negative != y >> 31 ? -size : size, 64 + 32 * (size >> 55));
    return bits ? bits | (x & whole & 1u << 31) : 0;
}

float powf(float x, float y) {
    uint32_t bits = power(BITS(x), BITS(y));
    return RARELY(!bits) ? __trilane_powf(x, y) : FLOAT(bits);
}
