// Each check of a built-in function gives 1. The helper is inlined, and must not count as a kernel.
void put(__global int *out, int value) { out[get_global_id(0)] = value; }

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
    };
    for (int i = 0; i < 11; i++) put(out + i, checks[i]);
}
