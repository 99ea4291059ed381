/* Prints the effective request of a build pod with a sidecar, an init container and overhead. */
#include <holdfast/requests.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void request(struct holdfast_pod *pod, size_t container, enum holdfast_source source,
                    const char *name, const char *text)
{
    holdfast_quantity amount;

    if (!holdfast_quantity_parse(text, strlen(text), &amount)) {
        fprintf(stderr, "%s is not a quantity\n", text);
        exit(EXIT_FAILURE);
    }
    holdfast_pod_request(pod, container, source, name, strlen(name), amount);
}

static void add(struct holdfast_pod *pod, enum holdfast_role role, const char *cpu,
                const char *memory)
{
    size_t container = holdfast_pod_add_container(pod, role);

    request(pod, container, HOLDFAST_SOURCE_SPEC, "cpu", cpu);
    request(pod, container, HOLDFAST_SOURCE_SPEC, "memory", memory);
}

int main(void)
{
    struct holdfast_pod *pod = holdfast_pod_new();

    add(pod, HOLDFAST_ROLE_SIDECAR, "500m", "512Mi");
    add(pod, HOLDFAST_ROLE_INIT, "1", "6Gi");
    add(pod, HOLDFAST_ROLE_CONTAINER, "2", "4Gi");
    request(pod, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_OVERHEAD, "cpu", "250m");

    const struct holdfast_requests *requests = holdfast_pod_compute(pod, 34); /* Kubernetes 1.34 */

    for (size_t i = 0; i < holdfast_requests_count(requests); i++) {
        char text[HOLDFAST_QUANTITY_SIZE];
        size_t length;
        const char *name = holdfast_requests_name(requests, i, &length);

        holdfast_quantity_format(holdfast_requests_total(requests, i),
                                 holdfast_resource_is_bytes(name, length), text);
        printf("%s %s\n", name, text);
    }
    holdfast_pod_free(pod);
    return EXIT_SUCCESS;
}
