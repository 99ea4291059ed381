/* A getaddrinfo for LD_PRELOAD, which never asks a real DNS server.
 *
 * The name api.test has the address that is in the file $MOCK_DNS. While there is no such file, a
 * lookup waits for it. Each lookup is announced on the file $MOCK_DNS_LOG. */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void announce(void)
{
    const char *path = getenv("MOCK_DNS_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;

    if (!log)
        abort();
    fputs("lookup\n", log);
    fclose(log);
}

static void await_address(char address[INET_ADDRSTRLEN])
{
    const char *path = getenv("MOCK_DNS");
    FILE *file;

    if (!path)
        abort();
    while (!(file = fopen(path, "re")))
        usleep(20000);
    if (!fgets(address, INET_ADDRSTRLEN, file))
        abort();
    fclose(file);
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *real = dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = req ? *req : (struct addrinfo){0};
    char address[INET_ADDRSTRLEN];

    numeric.ai_flags |= AI_NUMERICHOST;
    if (!name || strcmp(name, "api.test") != 0)
        return real(name, service, &numeric, pai);
    announce();
    await_address(address);
    return real(address, service, &numeric, pai);
}
