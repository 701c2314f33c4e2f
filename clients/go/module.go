package referee

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
)

// interfaceVersion is the version of docs/module.md that this client was written for.
const interfaceVersion = 1

var (
	wasm = sync.OnceValue(func() wazero.Runtime {
		return wazero.NewRuntimeWithConfig(context.Background(), wazero.NewRuntimeConfig().WithCustomSections(true))
	})
	// modules holds each *module that this process has compiled, by its hash.
	modules sync.Map
)

// A module is a game's rules, compiled for this machine.
type module struct {
	compiled wazero.CompiledModule
	// Lines has a file and a line for each place at which a world can be aborted.
	Lines [][2]any
}

// moduleOf gives the module with a hash, which it fetches and compiles only if it is new.
func moduleOf(ctx context.Context, hash string, fetch func() ([]byte, error)) (*module, error) {
	if known, ok := modules.Load(hash); ok {
		return known.(*module), nil
	}
	code, err := fetch()
	if err != nil {
		return nil, err
	}
	if fmt.Sprintf("%x", sha256.Sum256(code)) != hash {
		return nil, errors.New("the server's module is not the one that its worlds are for; sample again")
	}
	m := &module{}
	if m.compiled, err = wasm().CompileModule(ctx, code); err != nil {
		return nil, fmt.Errorf("the server's module cannot be compiled: %w", err)
	}
	for _, section := range m.compiled.CustomSections() {
		if section.Name() == "referee" {
			// Another version may hold something else here, and is refused when it is started.
			_ = json.Unmarshal(section.Data(), m)
		}
	}
	modules.Store(hash, m)
	return m, nil
}

// An instance is a running module. It is closed once nothing refers to it.
type instance struct {
	*module
	running   api.Module
	functions map[string]api.Function
	stack     [3]uint64
}

func (m *module) start(ctx context.Context) (*instance, error) {
	running, err := wasm().InstantiateModule(ctx, m.compiled, wazero.NewModuleConfig().WithName(""))
	if err != nil {
		return nil, fmt.Errorf("the server's module cannot be started: %w", err)
	}
	i := &instance{module: m, running: running, functions: map[string]api.Function{}}
	runtime.AddCleanup(i, func(running api.Module) { running.Close(context.Background()) }, running)
	version, err := i.call("version")
	if err == nil && version != interfaceVersion {
		err = fmt.Errorf("the server's module has version %d, and this client knows only version %d", version, interfaceVersion)
	}
	return i, err
}

// call gives the bits of an export's result. A trap is an *AbortError.
func (i *instance) call(name string, args ...int) (uint64, error) {
	function := i.functions[name]
	if function == nil {
		if function = i.running.ExportedFunction(name); function == nil {
			return 0, fmt.Errorf("the server's module has no export %q", name)
		}
		i.functions[name] = function
	}
	for index, arg := range args {
		i.stack[index] = api.EncodeI32(int32(arg))
	}
	if err := function.CallWithStack(context.Background(), i.stack[:]); err != nil {
		return 0, &AbortError{Reason: fmt.Sprintf("`%s` went past the module's limits on work, memory or numbers", name)}
	}
	return i.stack[0], nil
}

// load gives the number of a new world.
func (i *instance) load(world []byte) (int, error) {
	address, err := i.call("reserve", len(world))
	if err != nil {
		return 0, err
	}
	i.running.Memory().Write(uint32(address), world)
	number, err := i.call("load_world", int(address))
	if err == nil && int32(number) < 0 {
		err = errors.New("the server's worlds are not for its module")
	}
	return int(int32(number)), err
}

// numbers reads a count, and that many numbers after it.
func (i *instance) numbers(address int) []int {
	count, _ := i.running.Memory().ReadUint32Le(uint32(address))
	words, _ := i.running.Memory().Read(uint32(address)+8, 8*count)
	numbers := make([]int, len(words)/8)
	for index := range numbers {
		numbers[index] = int(int64(binary.LittleEndian.Uint64(words[8*index:])))
	}
	return numbers
}

// fault says why a world was aborted, given its `fault_line`.
func (m *module) fault(line int) *AbortError {
	if line < 1 || line > len(m.Lines) {
		return &AbortError{Reason: "the game had too many decisions"}
	}
	return &AbortError{Reason: fmt.Sprintf("a rule went wrong at %v:%.0f", m.Lines[line-1][0], m.Lines[line-1][1])}
}
