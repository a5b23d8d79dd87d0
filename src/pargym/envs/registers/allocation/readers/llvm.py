"""Opens LLVM IR with llvmlite, and puts the local variables of unoptimised code in values."""

import re
from collections.abc import Iterator
from itertools import count, islice

from llvmlite import binding

from pargym.core.errors import InputError, quote
from pargym.envs.registers.allocation.limits import MAX_FUNCTION_LINES, check_function_lines

# The compiler that wrote the file may be older or newer than llvmlite's LLVM. What they disagree
# on is nearly all annotation, which allocation does not need. No rewrite moves a line.
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        # Among them is `optnone`, with which clang -O0 would keep every variable on the stack.
        (r"^(attributes #\d++ = )\{.*\}", r"\1{ nounwind }"),
        # With debug information, LLVM ends the process on a faulty module.
        (r"^!llvm\.(?:dbg\.cu|module\.flags) .*+", ""),
        (r"^(!\d++ = )(?:distinct )?!(?:DI|GenericDI).*+", r"\1!{}"),
        (r",? !(?:dbg|DIAssignID|heapallocsite) !\d++", ""),
        (r"^[ \t]*+(?:#dbg_|(?:tail call|call|declare) void @llvm\.(?:dbg|lifetime)\.).*+", ""),
        (r" (?:captures\([\w:, ]*+\)|dead_on_return(?:\(\d++\))?)(?=[ ,)])", ""),
        (r"(?<== )ptrtoaddr ", "ptrtoint "),
    )
]
_PLACE = re.compile(r"<string>:(\d+):\d+: error: (.*)")


def defined_functions(text: str) -> Iterator[binding.ValueRef]:
    """The functions with a body."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    try:
        # In a context of its own, the module shares no type names with Numba's or another file's.
        module = binding.parse_assembly(text, binding.create_context())
        module.verify()
    except RuntimeError as error:
        version = binding.llvm_version_info[0]
        place = _PLACE.search(str(error))
        cause = f"line {place[1]}: {place[2]}" if place else quote(str(error).partition("\n")[0])
        raise InputError(f"LLVM {version} cannot read this as IR: {cause}") from None
    return (function for function in module.functions if not function.is_declaration)


def prepare(function: binding.ValueRef) -> None:
    """Take its variables off the stack, and name every value: `5` if the file calls it %5."""
    instructions = (each for block in function.blocks for each in block.instructions)
    check_function_lines(sum(1 for _ in islice(instructions, MAX_FUNCTION_LINES + 1)))
    _name_numbered_values(function)
    binding.initialize_native_target()
    target = binding.Target.from_default_triple().create_target_machine()
    passes = binding.create_new_function_pass_manager()
    passes.add_sroa_pass()
    passes.add_instruction_namer_pass()
    tuning = binding.create_pipeline_tuning_options()
    passes.run(function, binding.create_pass_builder(target, tuning))


def _name_numbered_values(function: binding.ValueRef) -> None:
    values = list(function.arguments)
    for block in function.blocks:
        values.append(block)
        values += [i for i in block.instructions if i.type.type_kind != binding.TypeKind.void]
    numbers = count()
    for value in values:
        if not value.name:
            value.name = str(next(numbers))
