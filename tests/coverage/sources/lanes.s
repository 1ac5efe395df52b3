// What compilers do with EXEC. The comments give the work-items of a launch of 48.
.text
.globl kernel
.p2align 8
.type kernel,@function
kernel:
    v_cmp_gt_u32 vcc, 5, v0        // runs: 48
    s_and_saveexec_b64 s[2:3], vcc // runs: 48
    v_mov_b32 v1, 1                // runs: 5

    // A spill turns every lane on for a moment.
    s_or_saveexec_b64 s[4:5], -1   // runs: 5
    v_mov_b32 v1, 2                // runs: 5
    s_mov_b64 exec, s[4:5]         // runs: 5

    // A short body that no branch leads round, with a spill in it.
    v_cmp_eq_u32 vcc, 50, v0       // runs: 5
    s_and_b64 exec, exec, vcc      // runs: 5
    v_mov_b32 v1, 3                // runs: 0
    s_mov_b32 s6, 4                // runs: 0
    s_xor_saveexec_b64 s[4:5], -1  // runs: 0
    v_mov_b32 v1, 5                // runs: 0
    s_mov_b64 exec, -1             // runs: 0
    v_mov_b32 v1, 6                // runs: 0
    s_mov_b64 exec, s[4:5]         // runs: 0

    // The idle lanes end here too.
    s_endpgm                       // runs: 48

.rodata
.p2align 6
.amdhsa_kernel kernel
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 7
    .amdhsa_accum_offset 4
.end_amdhsa_kernel
