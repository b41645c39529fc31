// Each check of a built-in function gives 1. The helper is inlined, and must not count as a kernel.
void put(__global int *out, int value) { out[get_global_id(0)] = value; }

int half_rounds_each_way(float x) {
    ushort bits[2];
    vstore_half_rtz(x - 1e-4f, 0, (half *)bits), vstore_half_rtn(x - 1e-4f, 1, (half *)bits);
    return vload_half(0, (half *)bits) == x && bits[1] == bits[0] + 1;
}

__kernel void library(__global int *out) {
    float x = get_global_size(0) * -2.5f, cosine;
    int seven = get_global_size(0) + 6;
    float4 v = (float4)(x, 300, 1.5f, NAN);
    uchar4 bytes = convert_uchar4_sat_rte(v);
    int checks[] = {
        bytes.x == 0 && bytes.y == 255 && bytes.z == 2 && bytes.w == 0,
        convert_int_rte(x) == -2 && convert_int_rtn(x) == -3 && convert_int_sat(x * 1e10f) == INT_MIN,
        convert_char_sat(seven * 99) == 127 && convert_uint_sat(-seven) == 0 && convert_int_sat(~0UL) == INT_MAX,
        select(v, (float4)9, v < 0).x == 9 && select((int2)1, (int2)2, (uint2)(seven, ~0u)).x == 1,
        bitselect(0xf0, 0x0f, seven) == 0xf7 && bitselect(x, 1.0f, -0.0f) == 2.5f,
        any(isnan(v)) && !all(isfinite(v)) && !any(isinf(v)) && isnan(v).w == -1 && signbit(x),
        add_sat(INT_MAX, seven) == INT_MAX && add_sat(INT_MIN, -seven) == INT_MIN && add_sat(~0u, 1u) == ~0u,
        sub_sat(1u, (uint)seven) == 0 && sub_sat(INT_MAX, -seven) == INT_MAX && sub_sat(seven, 9) == -2,
        hadd(INT_MAX, seven) == 0x40000003 && rhadd(seven, 2) == 5 && abs_diff(INT_MIN, seven) == 0x80000007,
        sign(x) == -1 && smoothstep(-5.0f, 0.0f, v).x == 0.5f && pown(x, 2) == 6.25f && ldexp(x, 2) == -10,
        sincos(x + 2.5f, &cosine) == 0 && cosine == 1 && exp10(x + 4.5f) == 100 && rint(degrees(x)) == -143,
        half_rounds_each_way(x) && length((float2)(3e30f, x * -1.6e30f)) == 5e30f && normalize((float2)0).x == 0,
        shuffle(v, (uint2)(2, seven + 1)).y == x && mul_hi(LONG_MIN, (long)seven) == -4 && upsample((uchar)1, (uchar)seven) == 263,
        rotate((uchar)0x81, (uchar)seven) == 0xc0 && clz((short)seven) == 13 && mad_sat(INT_MAX, seven, -1) == INT_MAX,
        convert_float_rtp(16777210 + seven) == 16777218 && rootn(x * 3.2f, 3) == -2 && cospi(x) == 0 && maxmag(x, 2.0f) == x,
    };
    for (int i = 0; i < 15; i++) put(out + i, checks[i]);
}
