//! What single instructions compute.

use std::fmt::Write;

use trilane_isa::nyuzi::{Opcode, Properties};

use crate::support::{local, reports, table};

#[test]
fn arithmetic_matches_both_measured_columns_in_scalar_and_vector_form() {
    let rows = table(&local("arithmetic.tsv"));
    let mut source = String::from("li s26, 0x8000; b 1f; .space 0x10000; 1:");
    for row in &rows {
        let (name, a, b) = (&row["op"], &row["a_hex"], &row["b_hex"]);
        let opcode = Opcode::from_mnemonic(name).unwrap();
        let (scalar, vector) = if opcode.is(Properties::UNARY) { ("", "") } else { ("s1,", "v1,") };
        write!(source, "li s1, 0x{a}; li s2, 0x{b}; move v1, s1; move v2, s2;").unwrap();
        write!(source, "{name} s3, {scalar} s2; report s3;").unwrap();
        for second in ["v2", "s2"] {
            match opcode.is(Properties::COMPARE) {
                true => write!(source, "{name} s3, v1, {second}; report s3;"),
                false => {
                    write!(source, "{name} v3, {vector} {second}; getlane s3, v3, 9; report s3;")
                }
            }
            .unwrap();
        }
    }
    source += "halt";
    for (settings, column) in [("float=rtl", "rtl_hex"), ("float=ieee", "emulator_hex")] {
        let results = reports(settings, &source);
        assert_eq!(results.len(), 3 * rows.len());
        for (row, results) in rows.iter().zip(results.chunks(3)) {
            let expected = u32::from_str_radix(&row[column], 16).unwrap();
            assert_eq!(results, [expected; 3], "{settings} {row:?}");
        }
    }
}

/// Leaves lane numbers in `v0`, and a scratch line's address in `s10`.
const LANE_NUMBERS: &str = "b 2f; .p2align 6; 1: .long 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    2: lea s0, 1b; load_v v0, (s0); li s10, 0x10000";

#[test]
fn masks_shuffles_and_comparisons_number_lanes_from_bit_zero() {
    let results = reports(
        "",
        &format!(
            "{LANE_NUMBERS}; cmplt_i s1, v0, 3; report s1
             move v1, 100; add_i_mask v1, s1, v0, 7; getlane s2, v1, 2; report s2
             getlane s2, v1, 19; report s2
             xor v2, v0, 31; shuffle v2, v1, v2; getlane s2, v2, 14; report s2
             store_v_mask v1, s1, (s10); load_32 s2, 8(s10); report s2; load_32 s2, 12(s10); report s2
             move s1, 2; load_v_mask v0, s1, (s10); cmpeq_i s2, v0, 8; report s2; halt"
        ),
    );
    assert_eq!(results, [0b111, 9, 100, 8, 9, 0, 0x102]);
}

#[test]
fn narrow_accesses_are_little_endian_and_extend() {
    let results = reports(
        "",
        "li s10, 0x10000; li s1, 0x8182f384; store_32 s1, (s10); store_8 s1, 6(s10); store_16 s1, 4(s10)
         load_u8 s2, 1(s10); report s2; load_s8 s2, 1(s10); report s2
         load_u16 s2, 2(s10); report s2; load_s16 s2, 2(s10); report s2
         load_32 s2, 4(s10); report s2; halt",
    );
    assert_eq!(results, [0xf3, 0xffff_fff3, 0x8182, 0xffff_8182, 0x0084_f384]);
}

#[test]
fn scatters_and_gathers_go_lane_by_lane_and_skip_masked_lanes() {
    let results = reports(
        "",
        &format!(
            "{LANE_NUMBERS}; shr v1, v0, 1; shl v1, v1, 2; add_i v1, v1, s10
             store_scat v0, (v1); load_32 s2, 4(s10); report s2
             move s1, 1; move_mask v1, s1, -3; move s1, -2; load_gath_mask v1, s1, (v1)
             getlane s2, v1, 0; report s2; getlane s2, v1, 14; report s2; halt"
        ),
    );
    assert_eq!(results, [3, -3_i32 as u32, 15]);
}

#[test]
fn a_call_through_ra_reads_it_first() {
    let source =
        "lea ra, 1f; call ra; 2: report ra; 1: lea s1, 2b; sub_i s1, s1, ra; report s1; halt";
    assert_eq!(reports("", source), [0]);
}

#[test]
fn a_reservation_lasts_until_any_store_to_its_line() {
    let results = reports(
        "",
        "li s10, 0x10000; move s2, 5; store_sync s2, (s10); report s2
         load_sync s1, (s10); store_32 s1, 64(s10); move s2, 6; store_sync s2, 4(s10); report s2
         load_sync s1, (s10); store_8 s1, 63(s10); move s2, 7; store_sync s2, 4(s10); report s2
         load_32 s2, 4(s10); report s2; halt",
    );
    assert_eq!(results, [0, 1, 0, 6]);
}
