"""Compile in two steps: each kernel to a body of LLVM code, then machine code for Python to call.

numba would optimise each function together with all its callees, and emit them all, at every
level of calls. Here only a kernel that Python calls gets that far. Its machine code has private
copies of its callees, so that its rounding never depends on what else a process has compiled.

This, `compiled`, `references` and `shortcuts` use private parts of numba, so pyproject.toml bounds
its version.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from llvmlite import binding as llvm
from numba.core import compiler, typed_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import register_pass
from numba.core.environment import Environment

from optrisk.numerics.references import COUNTING
from optrisk.numerics.shortcuts import ShortLower

_HELPERS: dict[frozenset[str], dict] = defaultdict(dict)


class Body(NamedTuple):
    """A kernel for one signature, with its callees, before optimisation."""

    signature: Any
    description: Any
    bitcode: bytes


class MachineCode(NamedTuple):
    signature: Any
    description: Any
    constants: list[object]  # Python objects that the wrapper needs.
    code: bytes


class _Library(JITCodeLibrary):
    def _optimize_functions(self, ll_module: Any) -> None:
        """Only enough to shrink it, and to drop the counts of references that cancel."""
        ll_module.data_layout = self._codegen._data_layout
        for function in ll_module.functions:
            if not function.is_declaration:
                passes = llvm.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_instruction_combine_pass()
                passes.add_simplify_cfg_pass()
                passes.add_refprune_pass()
                passes.run(function, self._codegen._pass_builder())

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class BodyLibrary(_Library):
    """It is linked into others, and never runs by itself."""

    def _optimize_final_module(self) -> None:
        pass

    @classmethod
    def of(cls, body: Body, context: Any) -> "BodyLibrary":
        library = cls(context.codegen(), body.description.qualname)
        library._shared_module, library._finalized = llvm.parse_bitcode(body.bitcode), True
        return library


class _EntryLibrary(_Library):
    unroll = True

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage in (llvm.Linkage.linkonce_odr, llvm.Linkage.weak_odr):
                function.linkage = llvm.Linkage.internal
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = True
        tuning.loop_unrolling = tuning.loop_interleaving = self.unroll
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "optrisk_lowering"
    lowering_class = ShortLower

    def run_pass(self, state: Any) -> bool:
        state.func_ir.func_id.unique_id = 0  # So that all processes give a kernel the same name.
        return super().run_pass(state)


class BodyCompiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        # numba's helpers, such as x**5, would keep the rounding of the first kernel to use them.
        helpers = _HELPERS[frozenset(state.flags.fastmath.flags)]
        state.targetctx = state.targetctx.subtarget(cached_internal_func=helpers)
        state.library = BodyLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.flags.no_compile = True
        (passes,) = super().define_pipelines()
        passes.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, name)
            for step, name in passes.passes
        ]
        passes.finalize()
        return [passes]


def body_of(compiled: Any) -> Body:
    """From the result of `BodyCompiler`."""
    description, library = compiled.fndesc, compiled.library
    if library.has_dynamic_globals:
        raise TypeError(f"{description.qualname} holds an address. Pass large arrays as arguments.")
    description.typemap = description.calltypes = None
    bitcode = library._get_module_for_linking().as_bitcode()
    return Body(compiled.signature, description, bitcode)


def machine_code(body: Body, context: Any, unroll: bool) -> MachineCode:
    """With the wrapper through which Python calls it."""
    description, environment = body.description, Environment(body.description.lookup_globals())
    context = context.subtarget(enable_nrt=True)
    library = _EntryLibrary(context.codegen(), description.qualname)
    library.unroll = unroll
    library._final_module.link_in(llvm.parse_assembly(COUNTING))
    library.add_linking_library(BodyLibrary.of(body, context))
    with context.push_code_library(library):
        context.create_cpython_wrapper(library, description, environment, None, release_gil=True)
    library.finalize()
    code = context.codegen()._tm.emit_object(library._final_module)
    return MachineCode(body.signature, description, environment.consts, code)


def loaded(compiled: MachineCode, context: Any) -> compiler.CompileResult:
    description = compiled.description
    environment = Environment.from_fndesc(description)
    environment.consts[:] = compiled.constants
    names = f'define void @"{description.llvm_cpython_wrapper_name}"() {{ ret void }}'
    library = (
        description.qualname,
        "object",
        (compiled.code, llvm.parse_assembly(names).as_bitcode()),
    )
    return compiler.CompileResult._rebuild(
        context, library, description, environment, compiled.signature, False, (), "", [], ()
    )
