"""Writes an LLVM function as three-address code, with a calling convention and no phis."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from llvmlite.binding import TypeKind, TypeRef, ValueKind, ValueRef

from pargym.core.errors import InputError
from pargym.envs.registers.allocation.problem import Machine

_SECOND_BANK = {
    TypeKind[name]
    for name in (
        *("half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"),
        *("vector", "scalable_vector"),
    )
}
_UNMODELLED = {"callbr", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret"}
# Intrinsics are single instructions, except these, which end as library calls or as nothing.
_LIBRARY_CALL = re.compile(
    r"llvm\.(?:mem(?:cpy|move|set)|powi?|exp(?:2|10)?|log(?:2|10)?|a?(?:sin|cos|tan)h?)\.(?!inline)"
)
_NO_CODE = ("llvm.assume", "llvm.experimental.noalias.", "llvm.invariant.", "llvm.donothing")
_NOT_IN_A_NAME = re.compile(r"[^\w.]", re.ASCII)
_LONGEST_NAME = 40
_WORD_TYPES = ("i1", "i8", "i16", "i32", "i64")


def lowered(function: ValueRef, machine: Machine) -> str:
    """The code. A comment gives the name that each variable had in the IR."""
    return _Lowering(function, machine).code()


def parallel_copy(sources: dict[str, str], spare: Callable[[str], str]) -> Iterator[str]:
    """Lines that give each target its source's old value. A cycle needs a spare like its target."""
    pending = {target: source for target, source in sources.items() if target != source}
    while pending:
        needed = set(pending.values())
        ready = [target for target in pending if target not in needed]
        for target in ready:
            yield f"{target} = {pending.pop(target)}"
        if not ready:
            saved = next(iter(pending))
            yield f"{(copy := spare(saved))} = {saved}"
            pending = {t: copy if source == saved else source for t, source in pending.items()}


def _is_float(kind: TypeRef) -> bool:
    """A structure or an array counts as one value, in the second bank if all its members are."""
    if kind.type_kind == TypeKind.array:
        return _is_float(next(iter(kind.elements)))
    if kind.type_kind == TypeKind.struct:
        return all(map(_is_float, kind.elements))
    return kind.type_kind in _SECOND_BANK


def _plain(name: str) -> str:
    return _NOT_IN_A_NAME.sub("_", name[:_LONGEST_NAME])


class _Lowering:
    def __init__(self, function: ValueRef, machine: Machine) -> None:
        self.function, self.machine = function, machine
        self.blocks = _reachable_blocks(function)
        self.labels = {name: f"L{number}" for number, name in enumerate(self.blocks)}
        self.lines: list[str] = []
        self.is_float: dict[str, bool] = {}
        self.variables: dict[str, str] = {}
        self.fixed: dict[int, str] = {}
        self.aliases: dict[str, ValueRef] = {}
        self.slots: set[str] = set()
        self.phis: dict[tuple[str, str], list[tuple[ValueRef, ValueRef]]] = defaultdict(list)

    def code(self) -> str:
        self.survey()
        self.receive_arguments()
        names = list(self.blocks)
        for name, following in zip(names, [*names[1:], None], strict=True):
            self.lines.append(f"{self.labels[name]}:")
            *body, last = self.blocks[name]
            for instruction in body:
                self.instruction(instruction)
            self.leave(name, last, following)
        if floats := [variable for variable, is_float in self.is_float.items() if is_float]:
            self.lines.insert(0, f"  float {', '.join(floats)}")
        return "\n".join(self.lines)

    def survey(self) -> None:
        """Find what needs no variable, and the copies that each edge owes to phis."""
        for number, (block, instructions) in enumerate(self.blocks.items()):
            for instruction in instructions:
                opcode = instruction.opcode
                if opcode in _UNMODELLED:
                    raise InputError(f"the instruction `{opcode}` cannot be modelled")
                if opcode == "phi":
                    edges = zip(instruction.incoming_blocks, instruction.operands, strict=True)
                    for origin, value in edges:
                        self.phis[origin.name, block].append((instruction, value))
                elif opcode == "alloca":
                    if not number and next(instruction.operands).is_constant:
                        self.slots.add(instruction.name)  # A constant offset in the frame.
                elif opcode in ("bitcast", "freeze"):
                    source = next(instruction.operands)
                    if _is_float(source.type) == _is_float(instruction.type):
                        self.aliases[instruction.name] = source

    def new_variable(self, is_float: bool) -> str:
        self.is_float[variable := f"v{len(self.is_float)}"] = is_float
        return variable

    def operand(self, value: ValueRef) -> str:
        while value.value_kind in (ValueKind.instruction, ValueKind.argument):
            name = value.name
            if name in self.slots:
                return "$stack"
            if name not in self.aliases:
                if name not in self.variables:
                    self.variables[name] = self.new_variable(_is_float(value.type))
                return self.variables[name]
            value = self.aliases[name]
        if value.value_kind == ValueKind.constant_int and str(value.type) in _WORD_TYPES:
            return str(value.get_constant_value(signed_int=True))
        return "$" + (_plain(value.name) or "constant")

    def emit(self, text: str, result: ValueRef | None = None) -> None:
        if result is None or result.type.type_kind == TypeKind.void:
            self.lines.append(f"  {text}")
        else:
            self.lines.append(f"  {self.operand(result)} = {text}  # %{_plain(result.name)}")

    def passing(self, values: list[ValueRef]) -> list[str | None]:
        """The fixed variable that carries each value: a bank's caller-saved registers, in order.

        The values past those may be anywhere, as if they were passed on the stack.
        """
        used = {False: 0, True: 0}
        carriers: list[str | None] = []
        for is_float in [_is_float(value.type) for value in values]:
            register = used[is_float] + self.machine.registers * is_float
            used[is_float] += 1
            if used[is_float] > self.machine.caller_saved:
                carriers.append(None)
                continue
            if register not in self.fixed:
                self.fixed[register] = f"{self.new_variable(is_float)}@r{register}"
            carriers.append(self.fixed[register])
        return carriers

    def send(self, values: list[ValueRef]) -> list[str]:
        sent = []
        for value, carrier in zip(values, self.passing(values), strict=True):
            if carrier:
                self.emit(f"{carrier} = {self.operand(value)}")
            sent.append(carrier or self.operand(value))
        return sent

    def receive_arguments(self) -> None:
        arguments = list(self.function.arguments)
        carried = list(zip(arguments, self.passing(arguments), strict=True))
        if arguments:
            self.emit("input " + ", ".join(c or self.operand(value) for value, c in carried))
        for value, carrier in carried:
            if carrier:
                self.emit(carrier, value)

    def instruction(self, instruction: ValueRef) -> None:
        opcode, name = instruction.opcode, instruction.name
        if opcode == "call":
            self.call(instruction)
        elif opcode != "phi" and name not in self.slots and name not in self.aliases:
            self.operate(opcode, list(instruction.operands), instruction)

    def operate(self, operation: str, operands: list[ValueRef], result: ValueRef) -> None:
        self.emit(f"{operation}({', '.join(map(self.operand, operands))})", result)

    def call(self, instruction: ValueRef) -> None:
        *arguments, callee = [
            operand
            for operand in instruction.operands
            if operand.value_kind not in (ValueKind.basic_block, ValueKind.metadata_as_value)
        ]
        if callee.value_kind == ValueKind.inline_asm:
            raise InputError("inline assembly cannot be modelled: it has its own register rules")
        name = callee.name if callee.is_constant else ""
        if name.startswith(_NO_CODE) and instruction.type.type_kind == TypeKind.void:
            return
        if name.startswith("llvm."):
            if not _LIBRARY_CALL.match(name):
                self.operate(_plain(name), arguments, instruction)
                return
            arguments = arguments[:3]  # The fourth of memcpy and its kin is a flag.
        sent = self.send(arguments) + ([] if name else [self.operand(callee)])
        # The prefix keeps a function called v1 from being taken for that variable.
        text = f"call _{_plain(name) or 'indirect'}({', '.join(sent)})"
        has_result = instruction.type.type_kind != TypeKind.void
        if has_result and (carrier := self.passing([instruction])[0]):
            self.emit(f"{carrier} = {text}")
            text = carrier
        self.emit(text, instruction)

    def leave(self, block: str, last: ValueRef, following: str | None) -> None:
        """A block's last instruction. An edge that owes copies gets lines of its own for them."""
        targets = _targets(last)
        values = [value for value in last.operands if value.value_kind != ValueKind.basic_block]
        if not targets:
            self.emit(f"return {', '.join(self.send(values))}".rstrip())
            return
        if last.opcode == "invoke":
            self.call(last)
        onward, *others = targets
        copies = {target: self.edge_copies(block, target) for target in targets}
        detours = {t: f"{self.labels[block]}.{self.labels[t]}" for t in others if copies[t]}
        if others:
            condition = "$unwinding" if last.opcode == "invoke" else self.operand(values[0])
            labels = [detours.get(target) or self.labels[target] for target in others]
            self.emit(f"if {condition} goto {', '.join(labels)}")
        for target in (onward, *detours):
            if target in detours:
                self.lines.append(f"{detours[target]}:")
            self.lines += copies[target]
            if target != following or (detours and target != list(detours)[-1]):
                self.emit(f"goto {self.labels[target]}")

    def edge_copies(self, origin: str, target: str) -> list[str]:
        phis = self.phis[origin, target]
        sources = {self.operand(phi): self.operand(value) for phi, value in phis}
        names = {self.operand(phi): f"  # %{_plain(phi.name)}" for phi, _ in phis}
        lines = parallel_copy(sources, lambda like: self.new_variable(self.is_float[like]))
        return [f"  {line}{names.get(line.partition(' ')[0], '')}" for line in lines]


def _targets(last: ValueRef) -> list[str]:
    """Where a block may go. First is the way that is taken when no condition holds."""
    blocks = [value.name for value in last.operands if value.value_kind == ValueKind.basic_block]
    return list(dict.fromkeys(blocks))


def _reachable_blocks(function: ValueRef) -> dict[str, list[ValueRef]]:
    """In a block that cannot be reached, LLVM lets a value depend on itself."""
    blocks = {block.name: list(block.instructions) for block in function.blocks}
    pending, reached = [next(iter(blocks))], set()
    while pending:
        if (name := pending.pop()) not in reached:
            reached.add(name)
            pending += _targets(blocks[name][-1])
    return {name: instructions for name, instructions in blocks.items() if name in reached}
