/* A bad profile gets one line with the file, the place or key, and what was expected. */
#include "tests/unit/profile/support.h"

#define MI300X(keys) "{'version': 1, 'extends': 'mi300x', " keys "}"

static void syntax(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "line 1, column 1: expected a value, found the end of the file"},
        {"{\r\n 'version': 1\r\n 'a': 2}", "line 3, column 2: expected ',' or a closing bracket"},
        {"{'version': 1,}", "column 15: expected another item after the comma"},
        {"{'version': 1 // note\n}", "a comment"},
        {"{version: 1}", "expected a key in double quotes"},
        {"{\xe2\x80\x9cversion\xe2\x80\x9d: 1}", "curly quote"},
        {"\xff\xfe{", "UTF-16"},
        {"{'name': 'caf\xe9'}", "column 14: expected UTF-8"},
        {"{'name': 'open\n}", "expected a closing"},
        {"{'extends': 'C:\\profiles'}", "expected an escape"},
        {"{'name': 'a\\u0000b'}", "expected an escape"},
        {"{'name': '\\ud800'}", "expected an escape"},
        {"{'device_id': 0x74a1}", "quotes around a hexadecimal number"},
        {"{'version': 1, 'version': 1}", "column 16: the key \"version\" is given twice"},
        {"{} {}", "column 4: expected the end of the file"},
        {"{'a': ['b', {'c': '\\''}], 'd': {'c': 1, 'c': 2}}",
         "column 41: the key \"c\" is given twice"},
        {"{'gpus': [1, 2, ]}", "column 17: expected another item after the comma, found ']'"},
        {"{'gpus': [1, 2x]}", "column 15: expected ',' or a closing bracket, found 'x'"},
        {"{'a': 1,\n // 5' wide\n 'b': 2}", "line 2, column 2: expected a key in double quotes"},
        {"{'version' = 1}", "column 12: expected ':'"},
        {"{'xnack': True}", "column 11: expected a value, found 'T'"},
        {"{'gpus': [{}", "column 13: expected ',' or a closing bracket, found the end of the file"},
        {"{'name': 'a\\u00zzb'}", "column 12: expected an escape"},
        {"{'name': 'a\tb'}", "column 12: expected a closing '\"', found a control character"},
        {"{'name': '\xed\xa0\x80'}", "column 11: expected UTF-8"},
        {"{\x01'version': 1}", "column 2: expected JSON, found a control character"},
        {"\xef\xbb\xbf", "column 1: expected a value, found the end of the file"},
        {"\xef\xbb\xbf\xef\xbb\xbf{}", "column 1: expected a value"},
        {"[]", "expected an object, found a list"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void values(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'extends': 'mi300x'}", "\"version\": 1"},
        {"{'version': 2, 'new_key': 0}", "version: expected 1"},
        {"{'version': 1, 'target': 'gfx942', 'vram': '1 GiB'}", "the key \"compute_units\""},
        {"{'version': 1, 'extends': 'mi30x'}", "extends: mi30x: no such built-in"},
        {"{'version': 1, 'extends': 'rx7900xt'}", "did you mean rx7900xtx?"},
        {MI300X("'compute_unit': 8"), "\"compute_unit\"; did you mean \"compute_units\"?"},
        {MI300X("'compute_units': '8'"), "compute_units: expected a whole number from 1 to 1024"},
        {MI300X("'compute_units': 8.5"), "found 8.5"},
        {MI300X("'compute_units': -8"), "found -8"},
        {MI300X("'compute_units': 1e999"), "compute_units: expected"},
        {MI300X("'compute_units': 4"), "at least xccs"},
        {MI300X("'compute_units': 400, 'cus_per_array': 10"), "400 do not fit in 32"},
        {MI300X("'vram': '16 GB'"), "vram: expected"},
        {MI300X("'vram': '18014398509481985 GiB'"), "vram: expected"},
        {MI300X("'unique_id': 12345"), "unique_id: expected a 64-bit number in quotes"},
        {MI300X("'unique_id': '18446744073709551616'"), "unique_id: expected"},
        {MI300X("'target': 'gfx803'"), "target: expected a target of a known generation"},
        {MI300X("'target': 'gfx9400'"), "target: expected"},
        {MI300X("'pci_address': '0000:05:20.0'"), "pci_address: expected"},
        {MI300X("'compute_partition': 'XPX'"), "one of SPX DPX TPX QPX CPX"},
        {MI300X("'compute_partition': 'TPX'"), "divide by 3"},
        {MI300X("'memory_partition': ''"), "one of NPS1 NPS2 NPS4"},
        {MI300X("'kfd_version': 1.10"), "kfd_version: expected a string"},
        {MI300X("'xnack': 1"), "xnack: expected true or false"},
        {MI300X("'gpus': 65"), "gpus: expected a list, or a whole number from 1 to 64"},
        {MI300X("'gpus': []"), "at least one"},
        {MI300X("'gpus': [{}, {'xnack': true}]"), "gpus[1]: unknown key \"xnack\""},
        {MI300X("'gpus': [{'count': 60}, {'count': 5}]"), "gpus[1]: more than 64"},
        {MI300X("'gpus': [{'gpu_id': 7}, {'gpu_id': 7}]"), "GPU 1: gpu_id"},
        {MI300X("'gpus': 9, 'compute_partition': 'CPX'"), "72 GPU nodes"},
        {MI300X("'gpus': 2, 'render_minor': 255"), "GPU 1: render_minor"},
        {MI300X("'target': 'gfx1100', 'xnack': true"), "xnack: expected false"},
        {MI300X("'target': 'gfx1100', 'compute_units': 7"), "an even number on gfx1100"},
        {MI300X("'name': 'x\\nsimd_count 1'"), "name: expected text"},
        {MI300X("'asic': 'x\\r'"), "asic: expected text"},
        {MI300X("'new\\nline': 1"), "unknown key \"new?line\""},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void assert_file_refused(const char *path, const char *expected)
{
    struct profile_error error;
    assert_null(profile_load(path, 0, &error));
    assert_contains(error.message, expected);
}

static void limits(void **state)
{
    (void)state;
    char deep[10000] = {0};
    memset(deep, '[', sizeof deep - 1);
    assert_refused(deep, "column 33: nested deeper than 32");
    char wide[4000] = "{";
    for (unsigned key = 0; key <= JSON_MAX_MEMBERS; key++)
        snprintf(wide + strlen(wide), 16, "\n'%u': 0%c", key, key < JSON_MAX_MEMBERS ? ',' : '}');
    assert_refused(wide, "line 258, column 1: more than 256 keys");
    assert_file_refused("/dev/zero", "/dev/zero: larger than the limit of 8388608 bytes");

    write_file("a.json", "{'version': 1, 'extends': 'b.json'}");
    write_file("b.json", "{'version': 1, 'extends': 'a.json'}");
    assert_file_refused("a.json", "extends: a loop");
}

static void files(void **state)
{
    (void)state;
    assert_file_refused("./absent.json", "./absent.json: No such file");
    assert_file_refused(".", ".: Is a directory");
    assert_file_refused("MI300", "did you mean mi300x?");
    assert_file_refused("gfx1100", "did you mean rx7900xtx?");
    assert_file_refused("mi210.json", "did you mean mi210?");
    assert_file_refused("nonsense", "see `kmd list`");
    write_file("d/base.json", MI300X("'xccs': 9"));
    write_file("d/top.json", "{'version': 1, 'extends': 'base.json'}");
    assert_file_refused("d/top.json", "d/top.json: d/base.json: xccs: expected");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(syntax),
        cmocka_unit_test(values),
        SCRATCH_TEST(limits),
        SCRATCH_TEST(files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
