#include "manifests/search_problem.h"

enum { WORD_BITS = 64 };

/* A value, and a bit for each condition on its key. A bit is set if it favours the goal. */
struct candidate {
    size_t value;
    uint64_t *bits;
};

void search_spend(struct search_problem *problem, size_t steps)
{
    problem->steps_left -= MIN(steps, problem->steps_left);
}

static bool covers(const struct candidate *a, const struct candidate *b, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        if (b->bits[i] & ~a->bits[i])
            return false;
    }
    return true;
}

/* Keeps the array free of any candidate that another covers. */
static void offer(struct array *kept, struct candidate candidate, size_t words, struct arena *arena)
{
    size_t count = 0;

    ARRAY_EACH (const struct candidate, other, *kept) {
        if (covers(other, &candidate, words))
            return;
    }
    ARRAY_EACH (const struct candidate, other, *kept) {
        if (!covers(&candidate, other, words))
            ARRAY_AT(struct candidate, *kept, count++) = *other;
    }
    kept->count = count;
    ARRAY_ADD(struct candidate, kept, arena) = candidate;
}

/* `conditions` is an array of struct search_condition: all those on the key. */
static struct array useful_values(struct search_problem *problem, struct array domain,
                                  struct array conditions, enum search_goal goal,
                                  struct arena *arena)
{
    size_t words = conditions.count / WORD_BITS + 1;
    struct array kept = {0}, values = {0};

    ARRAY_EACH (const size_t, value, domain) {
        struct candidate candidate = {*value, arena_alloc(arena, words * sizeof(uint64_t))};

        if (problem->steps_left == 0)
            return domain;
        search_spend(problem, conditions.count + kept.count * words);
        for (size_t i = 0; i < conditions.count; i++) {
            if (ARRAY_AT(struct search_condition, conditions, i).allows[*value] ==
                (goal == SEARCH_MOST))
                candidate.bits[i / WORD_BITS] |= UINT64_C(1) << i % WORD_BITS;
        }
        offer(&kept, candidate, words, arena);
    }
    ARRAY_EACH (const struct candidate, candidate, kept)
        ARRAY_ADD(size_t, &values, arena) = candidate->value;
    return values;
}

const struct array *search_useful_values(struct search_problem *problem, enum search_goal goal,
                                         struct arena *arena)
{
    struct array *conditions = arena_alloc(arena, problem->key_count * sizeof *conditions);
    struct array *domains = arena_alloc(arena, problem->key_count * sizeof *domains);

    ARRAY_EACH (const struct search_term, term, problem->terms) {
        for (size_t i = 0; i < term->count; i++)
            ARRAY_ADD(struct search_condition, &conditions[term->conditions[i].key], arena) =
                term->conditions[i];
    }
    for (size_t key = 0; key < problem->key_count; key++)
        domains[key] = useful_values(problem, problem->domains[key], conditions[key], goal, arena);
    return domains;
}
