import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pargym.core.errors import InputError
from pargym.envs.registers.allocation.problem import Machine
from pargym.envs.registers.allocation.readers.files import read_code
from pargym.envs.registers.allocation.readers.lowering import parallel_copy
from pargym.envs.registers.allocation.solver.briggs import chaitin_briggs
from pargym.envs.registers.allocation.solver.search import WORK, solution
from tests.envs.registers.allocation.machine import PRIME, callee, run

# The phis swap on each turn, and one is read after the loop: the two known traps.
SWAP = """\
declare i64 @g(i64, i64)
define i64 @swap(i64 %0, i64 %1, i64 %2) {
  br label %loop
loop:
  %a = phi i64 [ %0, %3 ], [ %b, %loop ]
  %b = phi i64 [ %1, %3 ], [ %a, %loop ]
  %n = phi i64 [ %2, %3 ], [ %left, %loop ]
  %sum = phi i64 [ 7, %3 ], [ %next, %loop ]
  %next = call i64 @g(i64 %sum, i64 %a)
  %left = sub i64 %n, 1
  %again = icmp ne i64 %left, 0
  br i1 %again, label %loop, label %end
end:
  %product = mul i64 %sum, %b
  ret i64 %product
}
"""

C = """\
extern int visit(int, const char *);
int walk(int *items, int count, int (*pick)(int)) {
  int best = 0, total = 0;
  for (int i = 0; i < count; i++) {
    switch (items[i] & 7) {
      case 0: total += visit(i, "zero"); break;
      case 3: total -= pick(best); break;
      case 5: continue;
      default: if (items[i] > best) best = items[i];
    }
  }
  return best ^ total;
}
double mean(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += x[i];
  return sum / n;
}
int barrier(int x) { __asm__ volatile("" : "+r"(x)); return x; }
"""

RUST = """\
#[no_mangle]
pub fn longest(words: &[String], extra: fn(usize) -> String) -> (usize, f64) {
    let owned = extra(words.len());
    let mut best = 0;
    for word in words { best = best.max(extra(word.len()).len() + owned.len()); }
    (best, best as f64 / 3.0)
}
"""


def read(text, registers=6, caller_saved=3):
    return list(read_code("f.ll", text, Machine(registers, caller_saved)))


@pytest.mark.parametrize(("registers", "caller_saved"), [(1, 0), (2, 2), (3, 1), (6, 3)])
@pytest.mark.parametrize("turns", [1, 2, 5])
def test_lowered_and_allocated_code_computes_what_the_ir_does(registers, caller_saved, turns):
    a, b, total = 11, 13, 7
    for _ in range(turns - 1):
        a, b, total = b, a, callee("g", [total, a])
    [(instance, is_attained)] = read(SWAP, registers, caller_saved)
    best = solution(instance.problem, WORK).places
    assert is_attained and instance.name == "swap"
    for places in (None, best, chaitin_briggs(instance.problem)):
        assert run(instance.code, [11, 13, turns], places, caller_saved) == total * b % PRIME


@given(st.dictionaries(st.sampled_from("abcdef"), st.sampled_from("abcdefg")))
def test_a_parallel_copy_moves_the_old_values(sources):
    values = {name: name for name in "abcdefg"}
    for line in parallel_copy(sources, lambda like: like + "2"):
        target, source = line.split(" = ")
        values[target] = values[source]
    assert all(values[name] == sources.get(name, name) for name in "abcdefg")


def test_the_code_says_where_each_variable_came_from():
    [(instance, _)] = read(SWAP)
    assert "# %2\n" in instance.code and "# %product\n" in instance.code


@pytest.mark.parametrize(
    "text", ["\ufeff" + SWAP, SWAP.replace("\n", "\r\n\r\n"), f"; Mine\n{SWAP}"]
)
def test_files_as_people_save_them(text):
    assert read(text) == read(SWAP)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SWAP.replace("mul", "times"), "cannot read this as IR: line 14: expected instruction"),
        (SWAP.replace("%n, 1", "%product, 1"), "does not dominate"),
        (
            SWAP.replace("%n, 1", "%product, 1")
            + '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}',
            "does not dominate",
        ),
        (SWAP + "\0", "not text"),
    ],
)
def test_a_faulty_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_unreachable_code_that_depends_on_itself_is_left_out():
    dead = "dead:\n  %x = bitcast i64 %x to i64\n  ret i64 %x\n}"
    assert read(SWAP.replace("}", dead)) == read(SWAP)


def compiled(tmp_path, compiler, source, suffix, *flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    (path := tmp_path / f"f{suffix}").write_text(source)
    subprocess.run([compiler, *flags, path, "-o", tmp_path / "f.ll"], check=True)
    return (tmp_path / "f.ll").read_text()


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
def test_clang_at_each_level_with_and_without_debug_information(tmp_path, level):
    plain, debug = (
        read(compiled(tmp_path, "clang", C, ".c", "-S", "-emit-llvm", level, *more))
        for more in ((), ("-g",))
    )
    (walk, walk_attained), (mean, mean_attained), barrier = plain
    assert [found[0].par for found in debug[:2]] == [walk.par, mean.par]
    assert walk_attained and mean_attained
    assert "$stack" not in walk.code and walk.problem.registers == 6
    assert (-1, 3, 4, 5) in walk.problem.allowed
    assert mean.problem.registers == 12 and (6,) in mean.problem.allowed
    assert "function 'barrier': inline assembly" in str(barrier)


@pytest.mark.parametrize("flags", [("-g",), ("-O",)])
def test_rustc(tmp_path, flags):
    text = compiled(tmp_path, "rustc", RUST, ".rs", "--crate-type=lib", "--emit=llvm-ir", *flags)
    found = {item[0].name: item for item in read(text) if not isinstance(item, InputError)}
    instance, is_attained = found["longest"]
    assert is_attained and "$unwinding" in instance.code
