#include "wire/field.h"

void *field_enter(const struct field *field, void *target, struct arena *arena)
{
    void *member = (char *)target + field->offset;

    if (field->kind == KIND_LIST)
        return array_push(member, arena, field->item_size);
    if (field->kind == KIND_OPTIONAL)
        *(bool *)member = true;
    if (field->kind == KIND_BOUNDED)
        ((struct bounded *)member)->present = true;
    return member;
}
