#include "base/pool.h"

struct shared {
    size_t references;
    struct entry entry;
};

struct shared *pool_get(struct pool *pool, struct span bytes)
{
    if (bytes.length == 0)
        return NULL;

    struct shared *shared = TABLE_FIND(&pool->table, struct shared, bytes);

    if (!shared)
        shared = TABLE_ADD(&pool->table, struct shared, bytes);
    shared->references++;
    return shared;
}

void pool_put(struct pool *pool, struct shared *shared)
{
    if (shared && --shared->references == 0)
        TABLE_REMOVE(&pool->table, shared);
}

void pool_assign(struct pool *pool, struct shared **shared, struct span bytes)
{
    if (span_equal(shared_span(*shared), bytes))
        return;
    pool_put(pool, *shared);
    *shared = pool_get(pool, bytes);
}

struct span shared_span(const struct shared *shared)
{
    return shared ? entry_key(&shared->entry) : (struct span){0};
}

void pool_free(struct pool *pool)
{
    table_free(&pool->table);
}

void pool_drop_all(struct pool *pool)
{
    TABLE_EACH (struct shared, shared, &pool->table)
        TABLE_REMOVE(&pool->table, shared);
    pool_free(pool);
}
