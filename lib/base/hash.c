#include "base/hash.h"

#include <string.h>

static uint64_t secret[2];

void hash_set_key(uint64_t low, uint64_t high)
{
    secret[0] = low;
    secret[1] = high;
}

static uint64_t rotate(uint64_t word, unsigned bits)
{
    return word << bits | word >> (64 - bits);
}

static inline void mix(uint64_t v[4])
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate(v[1], 13) ^ v[0];
    v[3] = rotate(v[3], 16) ^ v[2];
    v[0] = rotate(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate(v[1], 17) ^ v[2];
    v[3] = rotate(v[3], 21) ^ v[0];
    v[2] = rotate(v[2], 32);
}

static inline void absorb(uint64_t v[4], uint64_t word)
{
    v[3] ^= word;
    mix(v);
    v[0] ^= word;
}

static inline uint64_t siphash(const uint64_t key[2], struct span bytes)
{
    uint64_t v[4] = {key[0] ^ 0x736f6d6570736575, key[1] ^ 0x646f72616e646f6d,
                     key[0] ^ 0x6c7967656e657261, key[1] ^ 0x7465646279746573};
    size_t whole = bytes.length & ~(size_t)7;
    uint64_t word;

    for (size_t i = 0; i < whole; i += sizeof word) {
        memcpy(&word, bytes.data + i, sizeof word);
        absorb(v, word);
    }
    word = (uint64_t)bytes.length << 56;
    for (size_t i = whole; i < bytes.length; i++)
        word |= (uint64_t)(unsigned char)bytes.data[i] << 8 * (i - whole);
    absorb(v, word);

    v[2] ^= 0xff;
    for (int round = 0; round < 3; round++)
        mix(v);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}

uint64_t hash_bytes(struct span bytes)
{
    return siphash(secret, bytes);
}

uint64_t checksum_bytes(uint64_t seed, struct span bytes)
{
    return siphash((const uint64_t[]){seed, 0}, bytes);
}
