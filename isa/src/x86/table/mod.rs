//! Every instruction that we can encode, one row each.

#![allow(
    clippy::unusual_byte_groupings,
    clippy::mistyped_literal_suffixes,
    reason = "the groups are prefix, map and opcode"
)]

mod families;

use super::form::sizes::*;
use super::form::{Form, Width, legacy, vex};
use families::*;

macro_rules! instructions {
    ($($variant:ident $forms:expr;)*) => {
        /// What an instruction does. A variant is Intel's mnemonic; a second word, as in
        /// `MovzxByte`, tells apart forms that the size and the operands cannot.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        #[non_exhaustive]
        pub enum Mnemonic {
            $($variant),*
        }

        impl Mnemonic {
            /// Every mnemonic.
            pub const ALL: &[Mnemonic] = &[$(Mnemonic::$variant),*];
        }

        static ROWS: &[(&str, &[Form])] = &[$((stringify!($variant), &$forms)),*];
    };
}

impl Mnemonic {
    /// Its name, with a capital first letter.
    pub fn name(self) -> &'static str {
        let variant = ROWS[self as usize].0;
        variant[1..].find(char::is_uppercase).map_or(variant, |second| &variant[..=second])
    }

    /// Its encodings, shortest first.
    pub(super) fn forms(self) -> &'static [Form] {
        ROWS[self as usize].1
    }
}

instructions! {
    // Integers.
    Add           arithmetic(0);
    Or            arithmetic(1);
    Adc           arithmetic(2);
    Sbb           arithmetic(3);
    And           arithmetic(4);
    Sub           arithmetic(5);
    Xor           arithmetic(6);
    Cmp           arithmetic(7);
    Rol           shift(0);
    Ror           shift(1);
    Shl           shift(4);
    Shr           shift(5);
    Sar           shift(7);
    Shld          double_shift(0x0f_a4);
    Shrd          double_shift(0x0f_ac);
    Test          [legacy(0x85, BWDQ, &[E, G]), legacy(0xf7, BWDQ, &[E, IZ])];
    Inc           [legacy(0xff, BWDQ, &[E]).digit(0).lockable()];
    Dec           [legacy(0xff, BWDQ, &[E]).digit(1).lockable()];
    Not           [legacy(0xf7, BWDQ, &[E]).digit(2).lockable()];
    Neg           [legacy(0xf7, BWDQ, &[E]).digit(3).lockable()];
    Mul           [legacy(0xf7, BWDQ, &[E]).digit(4)];
    ImulWide      [legacy(0xf7, BWDQ, &[E]).digit(5)];
    Div           [legacy(0xf7, BWDQ, &[E]).digit(6)];
    Idiv          [legacy(0xf7, BWDQ, &[E]).digit(7)];
    Imul          [legacy(0x0f_af, WDQ, &[G, E]), legacy(0x6b, WDQ, &[G, E, IS]),
                   legacy(0x69, WDQ, &[G, E, IZ])];
    Cdq           [legacy(0x99, D, &[])];
    Cqo           [legacy(0x99, Q, &[])];
    Mov           [legacy(0x89, BWDQ, &[E, G]), legacy(0x8b, BWDQ, &[G, E]),
                   legacy(0xb0, B, &[Z, IV]), legacy(0xb8, W | D, &[Z, IV]),
                   legacy(0xc7, BWDQ, &[E, IZ]), legacy(0xb8, Q, &[Z, IV])];
    MovzxByte     [legacy(0x0f_b6, WDQ, &[G, E.bytes(1)])];
    MovzxWord     [legacy(0x0f_b7, DQ, &[G, E.bytes(2)])];
    MovsxByte     [legacy(0x0f_be, WDQ, &[G, E.bytes(1)])];
    MovsxWord     [legacy(0x0f_bf, DQ, &[G, E.bytes(2)])];
    Movsxd        [legacy(0x63, Q, &[G, E.bytes(4)])];
    Lea           [legacy(0x8d, DQ, &[G, M.width(Width::Unsized)])];
    Bswap         [legacy(0x0f_c8, DQ, &[Z])];
    Set           [legacy(0x0f_90, B, &[CC, E])];
    Cmov          [legacy(0x0f_40, WDQ, &[CC, G, E])];

    // Bits: POPCNT, LZCNT, BMI1 and BMI2.
    Bt            bit_test(0x0f_a3, 4);
    Bts           bit_test(0x0f_ab, 5);
    Btr           bit_test(0x0f_b3, 6);
    Btc           bit_test(0x0f_bb, 7);
    Bsf           [legacy(0x0f_bc, WDQ, &[G, E])];
    Bsr           [legacy(0x0f_bd, WDQ, &[G, E])];
    Popcnt        [legacy(0xf3_0f_b8, WDQ, &[G, E])];
    Tzcnt         [legacy(0xf3_0f_bc, WDQ, &[G, E])];
    Lzcnt         [legacy(0xf3_0f_bd, WDQ, &[G, E])];
    Crc32         [legacy(0xf2_0f38_f1, DQ, &[G, E])];
    Crc32Byte     [legacy(0xf2_0f38_f0, D, &[G, E.bytes(1)])];
    Andn          [vex(0x0f38_f2, DQ, &[G, GV, E])];
    Mulx          [vex(0xf2_0f38_f6, DQ, &[G, GV, E])];
    Pdep          [vex(0xf2_0f38_f5, DQ, &[G, GV, E])];
    Pext          [vex(0xf3_0f38_f5, DQ, &[G, GV, E])];
    Bextr         [vex(0x0f38_f7, DQ, &[G, E, GV])];
    Bzhi          [vex(0x0f38_f5, DQ, &[G, E, GV])];
    Shlx          [vex(0x66_0f38_f7, DQ, &[G, E, GV])];
    Shrx          [vex(0xf2_0f38_f7, DQ, &[G, E, GV])];
    Sarx          [vex(0xf3_0f38_f7, DQ, &[G, E, GV])];
    Blsr          [vex(0x0f38_f3, DQ, &[GV, E]).digit(1)];
    Blsmsk        [vex(0x0f38_f3, DQ, &[GV, E]).digit(2)];
    Blsi          [vex(0x0f38_f3, DQ, &[GV, E]).digit(3)];
    Rorx          [vex(0xf2_0f3a_f0, DQ, &[G, E, IB])];

    // Control and the stack.
    J             [legacy(0x0f_80, Q, &[CC, REL]).w0()];
    Jmp           [legacy(0xe9, Q, &[REL]).w0(), legacy(0xff, Q, &[E]).digit(4).w0()];
    Call          [legacy(0xe8, Q, &[REL]).w0(), legacy(0xff, Q, &[E]).digit(2).w0()];
    Push          [legacy(0x50, Q, &[Z]).w0(), legacy(0xff, Q, &[M]).digit(6).w0()];
    Pop           [legacy(0x58, Q, &[Z]).w0()];
    Ret           [bare(0xc3)];
    Leave         [bare(0xc9)];
    Nop           [bare(0x90)];
    Int3          [bare(0xcc)];
    Ud2           [bare(0x0f_0b)];
    Rdtsc         [bare(0x0f_31)];
    Pause         [bare(0xf3_90)];

    // Atomics and memory.
    Xchg          [legacy(0x87, BWDQ, &[E, G]).lockable()];
    Xadd          [legacy(0x0f_c1, BWDQ, &[E, G]).lockable()];
    Cmpxchg       [legacy(0x0f_b1, BWDQ, &[E, G]).lockable()];
    Lfence        [bare(0x0f_ae).suffix(0xe8)];
    Mfence        [bare(0x0f_ae).suffix(0xf0)];
    Sfence        [bare(0x0f_ae).suffix(0xf8)];
    Prefetcht0    [legacy(0x0f_18, B, &[M]).digit(1)];
    Vldmxcsr      [vex(0x0f_ae, D, &[M]).digit(2)];
    Vstmxcsr      [vex(0x0f_ae, D, &[M]).digit(3)];

    // Vector moves.
    Vzeroupper    [vex(0x0f_77, Q, &[]).w0()];
    Vmovups       vector_move(0x0f_10, 0x0f_11);
    Vmovaps       vector_move(0x0f_28, 0x0f_29);
    Vmovdqu       vector_move(0xf3_0f_6f, 0xf3_0f_7f);
    Vmovdqa       vector_move(0x66_0f_6f, 0x66_0f_7f);
    Vmovss        scalar_move(0xf3_0f_10, 4);
    Vmovsd        scalar_move(0xf2_0f_10, 8);
    Vmovd         [vex(0x66_0f_6e, D, &[V, E]), vex(0x66_0f_7e, D, &[E, V])];
    Vmovq         [vex(0xf3_0f_7e, Q, &[V, UM]).w0(), vex(0x66_0f_d6, Q, &[M, V]).w0(),
                   vex(0x66_0f_6e, Q, &[V, E]), vex(0x66_0f_7e, Q, &[E, V])];
    Vmaskmovps    masked_move(0x66_0f38_2c, false);
    Vmaskmovpd    masked_move(0x66_0f38_2d, false);
    Vpmaskmovd    masked_move(0x66_0f38_8c, false);
    Vpmaskmovq    masked_move(0x66_0f38_8c, true);
    Vpgatherdd    gather(0x66_0f38_90, WHOLE, WHOLE, 4);
    Vpgatherdq    gather(0x66_0f38_90, WHOLE, HALF, 8);
    Vpgatherqd    gather(0x66_0f38_91, HALF, WHOLE, 4);
    Vpgatherqq    gather(0x66_0f38_91, WHOLE, WHOLE, 8);
    Vgatherdps    gather(0x66_0f38_92, WHOLE, WHOLE, 4);
    Vgatherdpd    gather(0x66_0f38_92, WHOLE, HALF, 8);
    Vgatherqps    gather(0x66_0f38_93, HALF, WHOLE, 4);
    Vgatherqpd    gather(0x66_0f38_93, WHOLE, WHOLE, 8);
    Vpbroadcastb  broadcast(0x66_0f38_78, 1);
    Vpbroadcastw  broadcast(0x66_0f38_79, 2);
    Vpbroadcastd  broadcast(0x66_0f38_58, 4);
    Vpbroadcastq  broadcast(0x66_0f38_59, 8);
    Vbroadcastss  broadcast(0x66_0f38_18, 4);
    Vbroadcastsd  [vex(0x66_0f38_19, Y, &[V, UM.bytes(8)])];
    Vmovmskps     [vex(0x0f_50, XY, &[G.bytes(4), U])];
    Vmovmskpd     [vex(0x66_0f_50, XY, &[G.bytes(4), U])];
    Vpmovmskb     [vex(0x66_0f_d7, XY, &[G.bytes(4), U])];

    // Lanes.
    Vpextrb       [vex(0x66_0f3a_14, X, &[E.width(Width::Narrow(1)), V, IB])];
    Vpextrw       [vex(0x66_0f3a_15, X, &[E.width(Width::Narrow(2)), V, IB])];
    Vpextrd       [vex(0x66_0f3a_16, X, &[E.width(Width::Narrow(4)), V, IB])];
    Vpextrq       [vex(0x66_0f3a_16, X, &[E.bytes(8), V, IB]).w1()];
    Vpinsrb       [vex(0x66_0f3a_20, X, &[V, H, E.width(Width::Narrow(1)), IB])];
    Vpinsrw       [vex(0x66_0f_c4, X, &[V, H, E.width(Width::Narrow(2)), IB])];
    Vpinsrd       [vex(0x66_0f3a_22, X, &[V, H, E.width(Width::Narrow(4)), IB])];
    Vpinsrq       [vex(0x66_0f3a_22, X, &[V, H, E.bytes(8), IB]).w1()];
    Vinsertps     scalar_with_byte(0x66_0f3a_21, 4);
    Vinserti128   [vex(0x66_0f3a_38, Y, &[V, H, UM.bytes(16), IB])];
    Vextracti128  [vex(0x66_0f3a_39, Y, &[UM.bytes(16), V, IB])];
    Vperm2i128    [vex(0x66_0f3a_46, Y, &[V, H, UM, IB])];
    Vpermd        [vex(0x66_0f38_36, Y, &[V, H, UM])];
    Vpermps       [vex(0x66_0f38_16, Y, &[V, H, UM])];
    Vpermq        [vex(0x66_0f3a_00, Y, &[V, UM, IB]).w1()];
    Vpshufd       unary_with_byte(0x66_0f_70);
    Vpshuflw      unary_with_byte(0xf2_0f_70);
    Vpshufhw      unary_with_byte(0xf3_0f_70);
    Vshufps       binary_with_byte(0x0f_c6);
    Vshufpd       binary_with_byte(0x66_0f_c6);
    Vpalignr      binary_with_byte(0x66_0f3a_0f);
    Vpblendd      binary_with_byte(0x66_0f3a_02);
    Vpblendw      binary_with_byte(0x66_0f3a_0e);
    Vblendps      binary_with_byte(0x66_0f3a_0c);
    Vblendvps     [vex(0x66_0f3a_4a, XY, &[V, H, UM, L])];
    Vblendvpd     [vex(0x66_0f3a_4b, XY, &[V, H, UM, L])];
    Vpblendvb     [vex(0x66_0f3a_4c, XY, &[V, H, UM, L])];
    Vpshufb       binary(0x66_0f38_00);
    Vpermilps     binary(0x66_0f38_0c);
    Vpunpcklbw    binary(0x66_0f_60);
    Vpunpcklwd    binary(0x66_0f_61);
    Vpunpckldq    binary(0x66_0f_62);
    Vpunpcklqdq   binary(0x66_0f_6c);
    Vpunpckhbw    binary(0x66_0f_68);
    Vpunpckhwd    binary(0x66_0f_69);
    Vpunpckhdq    binary(0x66_0f_6a);
    Vpunpckhqdq   binary(0x66_0f_6d);
    Vpacksswb     binary(0x66_0f_63);
    Vpackssdw     binary(0x66_0f_6b);
    Vpackuswb     binary(0x66_0f_67);
    Vpackusdw     binary(0x66_0f38_2b);
    Vpmovsxbw     widen(0x66_0f38_20, 2);
    Vpmovsxbd     widen(0x66_0f38_21, 4);
    Vpmovsxbq     widen(0x66_0f38_22, 8);
    Vpmovsxwd     widen(0x66_0f38_23, 2);
    Vpmovsxwq     widen(0x66_0f38_24, 4);
    Vpmovsxdq     widen(0x66_0f38_25, 2);
    Vpmovzxbw     widen(0x66_0f38_30, 2);
    Vpmovzxbd     widen(0x66_0f38_31, 4);
    Vpmovzxbq     widen(0x66_0f38_32, 8);
    Vpmovzxwd     widen(0x66_0f38_33, 2);
    Vpmovzxwq     widen(0x66_0f38_34, 4);
    Vpmovzxdq     widen(0x66_0f38_35, 2);

    // Integer vectors.
    Vpaddb        binary(0x66_0f_fc);
    Vpaddw        binary(0x66_0f_fd);
    Vpaddd        binary(0x66_0f_fe);
    Vpaddq        binary(0x66_0f_d4);
    Vpsubb        binary(0x66_0f_f8);
    Vpsubw        binary(0x66_0f_f9);
    Vpsubd        binary(0x66_0f_fa);
    Vpsubq        binary(0x66_0f_fb);
    Vpaddsb       binary(0x66_0f_ec);
    Vpaddsw       binary(0x66_0f_ed);
    Vpaddusb      binary(0x66_0f_dc);
    Vpaddusw      binary(0x66_0f_dd);
    Vpsubsb       binary(0x66_0f_e8);
    Vpsubsw       binary(0x66_0f_e9);
    Vpsubusb      binary(0x66_0f_d8);
    Vpsubusw      binary(0x66_0f_d9);
    Vpavgb        binary(0x66_0f_e0);
    Vpavgw        binary(0x66_0f_e3);
    Vpsadbw       binary(0x66_0f_f6);
    Vpmaddwd      binary(0x66_0f_f5);
    Vpmaddubsw    binary(0x66_0f38_04);
    Vpmulhrsw     binary(0x66_0f38_0b);
    Vpsignb       binary(0x66_0f38_08);
    Vpsignw       binary(0x66_0f38_09);
    Vpsignd       binary(0x66_0f38_0a);
    Vphaddw       binary(0x66_0f38_01);
    Vphaddd       binary(0x66_0f38_02);
    Vphaddsw      binary(0x66_0f38_03);
    Vphsubw       binary(0x66_0f38_05);
    Vphsubd       binary(0x66_0f38_06);
    Vphsubsw      binary(0x66_0f38_07);
    Vpmullw       binary(0x66_0f_d5);
    Vpmulhw       binary(0x66_0f_e5);
    Vpmulhuw      binary(0x66_0f_e4);
    Vpmuludq      binary(0x66_0f_f4);
    Vpmuldq       binary(0x66_0f38_28);
    Vpmulld       binary(0x66_0f38_40);
    Vpand         binary(0x66_0f_db);
    Vpandn        binary(0x66_0f_df);
    Vpor          binary(0x66_0f_eb);
    Vpxor         binary(0x66_0f_ef);
    Vpcmpeqb      binary(0x66_0f_74);
    Vpcmpeqw      binary(0x66_0f_75);
    Vpcmpeqd      binary(0x66_0f_76);
    Vpcmpeqq      binary(0x66_0f38_29);
    Vpcmpgtb      binary(0x66_0f_64);
    Vpcmpgtw      binary(0x66_0f_65);
    Vpcmpgtd      binary(0x66_0f_66);
    Vpcmpgtq      binary(0x66_0f38_37);
    Vpminsb       binary(0x66_0f38_38);
    Vpminsw       binary(0x66_0f_ea);
    Vpminsd       binary(0x66_0f38_39);
    Vpminub       binary(0x66_0f_da);
    Vpminuw       binary(0x66_0f38_3a);
    Vpminud       binary(0x66_0f38_3b);
    Vpmaxsb       binary(0x66_0f38_3c);
    Vpmaxsw       binary(0x66_0f_ee);
    Vpmaxsd       binary(0x66_0f38_3d);
    Vpmaxub       binary(0x66_0f_de);
    Vpmaxuw       binary(0x66_0f38_3e);
    Vpmaxud       binary(0x66_0f38_3f);
    Vpabsb        unary(0x66_0f38_1c);
    Vpabsw        unary(0x66_0f38_1d);
    Vpabsd        unary(0x66_0f38_1e);
    Vptest        unary(0x66_0f38_17);
    Vtestps       unary(0x66_0f38_0e);
    Vpsllw        lane_shift(0x66_0f_f1, 0x66_0f_71, 6);
    Vpslld        lane_shift(0x66_0f_f2, 0x66_0f_72, 6);
    Vpsllq        lane_shift(0x66_0f_f3, 0x66_0f_73, 6);
    Vpsrlw        lane_shift(0x66_0f_d1, 0x66_0f_71, 2);
    Vpsrld        lane_shift(0x66_0f_d2, 0x66_0f_72, 2);
    Vpsrlq        lane_shift(0x66_0f_d3, 0x66_0f_73, 2);
    Vpsraw        lane_shift(0x66_0f_e1, 0x66_0f_71, 4);
    Vpsrad        lane_shift(0x66_0f_e2, 0x66_0f_72, 4);
    Vpslldq       [vex(0x66_0f_73, XY, &[H, U, IB]).digit(7)];
    Vpsrldq       [vex(0x66_0f_73, XY, &[H, U, IB]).digit(3)];
    Vpsllvd       binary(0x66_0f38_47);
    Vpsrlvd       binary(0x66_0f38_45);
    Vpsravd       binary(0x66_0f38_46);
    Vpsllvq       wide(binary(0x66_0f38_47));
    Vpsrlvq       wide(binary(0x66_0f38_45));

    // Floats.
    Vaddps        binary(0x0f_58);
    Vaddpd        binary(0x66_0f_58);
    Vaddss        scalar(0xf3_0f_58, 4);
    Vaddsd        scalar(0xf2_0f_58, 8);
    Vsubps        binary(0x0f_5c);
    Vsubpd        binary(0x66_0f_5c);
    Vsubss        scalar(0xf3_0f_5c, 4);
    Vsubsd        scalar(0xf2_0f_5c, 8);
    Vmulps        binary(0x0f_59);
    Vmulpd        binary(0x66_0f_59);
    Vmulss        scalar(0xf3_0f_59, 4);
    Vmulsd        scalar(0xf2_0f_59, 8);
    Vdivps        binary(0x0f_5e);
    Vdivpd        binary(0x66_0f_5e);
    Vdivss        scalar(0xf3_0f_5e, 4);
    Vdivsd        scalar(0xf2_0f_5e, 8);
    Vminps        binary(0x0f_5d);
    Vminpd        binary(0x66_0f_5d);
    Vminss        scalar(0xf3_0f_5d, 4);
    Vminsd        scalar(0xf2_0f_5d, 8);
    Vmaxps        binary(0x0f_5f);
    Vmaxpd        binary(0x66_0f_5f);
    Vmaxss        scalar(0xf3_0f_5f, 4);
    Vmaxsd        scalar(0xf2_0f_5f, 8);
    Vsqrtps       unary(0x0f_51);
    Vsqrtpd       unary(0x66_0f_51);
    Vsqrtss       scalar(0xf3_0f_51, 4);
    Vsqrtsd       scalar(0xf2_0f_51, 8);
    Vandps        binary(0x0f_54);
    Vandnps       binary(0x0f_55);
    Vorps         binary(0x0f_56);
    Vxorps        binary(0x0f_57);
    Vcmpps        binary_with_byte(0x0f_c2);
    Vcmppd        binary_with_byte(0x66_0f_c2);
    Vcmpss        scalar_with_byte(0xf3_0f_c2, 4);
    Vcmpsd        scalar_with_byte(0xf2_0f_c2, 8);
    Vroundps      unary_with_byte(0x66_0f3a_08);
    Vroundpd      unary_with_byte(0x66_0f3a_09);
    Vroundss      scalar_with_byte(0x66_0f3a_0a, 4);
    Vroundsd      scalar_with_byte(0x66_0f3a_0b, 8);
    Vucomiss      [vex(0x0f_2e, X, &[V, UM.bytes(4)])];
    Vucomisd      [vex(0x66_0f_2e, X, &[V, UM.bytes(8)])];
    Vfmadd213ps   binary(0x66_0f38_a8);
    Vfmadd213pd   wide(binary(0x66_0f38_a8));
    Vfmadd213ss   scalar(0x66_0f38_a9, 4);
    Vfmadd213sd   wide(scalar(0x66_0f38_a9, 8));
    Vfmadd231ps   binary(0x66_0f38_b8);
    Vfmadd231pd   wide(binary(0x66_0f38_b8));
    Vfmadd231ss   scalar(0x66_0f38_b9, 4);
    Vfmadd231sd   wide(scalar(0x66_0f38_b9, 8));

    // Conversions.
    Vcvtsi2ss     [vex(0xf3_0f_2a, DQ, &[V, H, E])];
    Vcvtsi2sd     [vex(0xf2_0f_2a, DQ, &[V, H, E])];
    Vcvttss2si    [vex(0xf3_0f_2c, DQ, &[G, UM.bytes(4)])];
    Vcvttsd2si    [vex(0xf2_0f_2c, DQ, &[G, UM.bytes(8)])];
    Vcvtss2sd     scalar(0xf3_0f_5a, 4);
    Vcvtsd2ss     scalar(0xf2_0f_5a, 8);
    Vcvtdq2ps     unary(0x0f_5b);
    Vcvttps2dq    unary(0xf3_0f_5b);
    Vcvtps2pd     widen(0x0f_5a, 2);
    Vcvtdq2pd     widen(0xf3_0f_e6, 2);
    Vcvtpd2ps     [vex(0x66_0f_5a, XY, &[V.width(HALF), UM])];
    Vcvttpd2dq    [vex(0x66_0f_e6, XY, &[V.width(HALF), UM])];
}
