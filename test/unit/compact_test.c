/* The compact forms in a pod's record give back what went in. */
#include "harness.h"
#include "ledger/selector_inputs.h"
#include "resources/labels.h"

static const struct {
    const char *text;
    bool valid;
} uids[] = {
    {"9091d3b5-683f-4171-917b-b6ee2b758247", true},
    {"00000000-0000-0000-0000-000000000000", true},
    {"ffffffff-ffff-ffff-ffff-ffffffffffff", true},
    {"7", true},
    {"nineteen-characters", true},
    {"twenty----characters", false},
    {"", false},
    {"9091D3B5-683F-4171-917B-B6EE2B758247", false},
    {"9091d3b5-683f-4171-917bb-6ee2b758247", false},
    {"9091d3b5-683f-4171-917b-b6ee2b75824g", false},
};

START_TEST(a_uid_is_kept_exactly_or_refused)
{
    struct uid uid, other;

    ck_assert_int_eq(uid_parse(span_of(uids[_i].text), &uid), uids[_i].valid);
    if (!uids[_i].valid)
        return;

    struct uid_text text = uid_format(&uid);

    ck_assert_str_eq(text.text, uids[_i].text);
    for (int i = 0; i < (int)COUNT_OF(uids); i++) {
        if (uid_parse(span_of(uids[i].text), &other))
            ck_assert_int_eq(uid_equal(&uid, &other), i == _i);
    }
}
END_TEST

static const char *const label_sets[] = {"", "a=", "a=1", "a=|b=", "a=|b=2|c=", "a=1|b=22"};

START_TEST(traits_come_back_after_any_edit)
{
    SCOPED(buffer_free) struct buffer packed = {0}, scratch = {0};
    struct pair pairs[PAIRS_MAX];
    struct stored_selector_inputs kept = {0};
    struct pool pool = {0};

    for (size_t i = 0; i < 2 * COUNT_OF(label_sets); i++) {
        const char *labels = label_sets[i % 2 ? i / 2 : (size_t)_i];
        struct selector_inputs inputs = {labels_pack(&packed, pairs, pairs_of(labels, pairs)),
                                         .owner_kind = i % 3 ? SPAN("J\0b") : SPAN(""),
                                         .placement = i % 4 ? SPAN("\0where") : SPAN("")};

        selector_inputs_store(&kept, inputs, &pool, &scratch);

        struct selector_inputs back = selector_inputs_load(&kept, &scratch);

        ck_assert(span_equal(back.labels, inputs.labels));
        ck_assert(span_equal(back.owner_kind, inputs.owner_kind));
        ck_assert(span_equal(back.placement, inputs.placement));
    }
    selector_inputs_free(&kept, &pool);
    ck_assert_uint_eq(pool.table.count, 0);
    pool_free(&pool);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE(tests, a_uid_is_kept_exactly_or_refused, uids);
    ADD_TABLE(tests, traits_come_back_after_any_edit, label_sets);
}
