// Prints the facts of facts.py for the Go module in this folder and its tests, from go/types.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A listing is a package as `go list` describes it. A package and its tests are listed apart.
type listing struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
}

var (
	root     = must(os.Getwd()) + "/"
	fset     = token.NewFileSet()
	files    = map[string]*ast.File{}
	packages = map[string]*types.Package{"unsafe": types.Unsafe}
	judged   = map[token.Pos]bool{}
	named    []*types.TypeName
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (l listing) Import(path string) (*types.Package, error) {
	if mapped, ok := l.ImportMap[path]; ok {
		path = mapped
	}
	if found := packages[path]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("no package %s", path)
}

// Each file is parsed once, so that a position names the same symbol with and without tests.
func parse(path string) *ast.File {
	if files[path] == nil {
		files[path], _ = parser.ParseFile(fset, path, nil, parser.SkipObjectResolution)
	}
	return files[path]
}

func where(pos token.Pos) string {
	at := fset.PositionFor(pos, false)
	return fmt.Sprintf("%s\t%d", strings.TrimPrefix(at.Filename, root), at.Line)
}

func say(verb string, key any, rest ...any) {
	fmt.Printf("%s\t%v"+strings.Repeat("\t%v", len(rest))+"\n", append([]any{verb, key}, rest...)...)
}

func check(l listing) {
	var parsed []*ast.File
	for _, name := range l.GoFiles {
		if !filepath.IsAbs(name) { // The generated main of a test is not in the corpus.
			parsed = append(parsed, parse(filepath.Join(l.Dir, name)))
		}
	}
	ours := strings.HasPrefix(l.Dir+"/", root)
	info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: l, IgnoreFuncBodies: !ours, Error: func(err error) {
		if ours {
			log.Print(err)
		}
	}}
	path, _, _ := strings.Cut(l.ImportPath, " ")
	packages[l.ImportPath], _ = config.Check(path, fset, parsed, info)
	if ours {
		for _, file := range parsed {
			report(file, info)
		}
	}
}

func report(file *ast.File, info *types.Info) {
	var bodyEnd token.Pos
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			bodyEnd = max(bodyEnd, node.End())
		case *ast.Ident:
			reportName(node, info, node.Pos() < bodyEnd)
		}
		return true
	})
}

func reportName(name *ast.Ident, info *types.Info, local bool) {
	defined, declares := info.Defs[name]
	used := info.Uses[name]
	if declares || used != nil {
		judged[name.Pos()] = true
	}
	if used != nil {
		say("use", used.Pos(), where(name.Pos()))
	}
	if typeName, ok := defined.(*types.TypeName); ok && !typeName.IsAlias() {
		named = append(named, typeName)
	}
	switch kind := kindOf(defined); {
	case kind == "":
	case used != nil: // An embedded field has its type's name.
		say("twin", name.Pos(), used.Pos())
	case local:
		say("declare", name.Pos(), where(name.Pos()))
	default:
		say("define", name.Pos(), where(name.Pos()), name.Name, kind)
	}
}

func kindOf(object types.Object) string {
	switch object := object.(type) {
	case *types.Func:
		if object.Type().(*types.Signature).Recv() != nil {
			return "method"
		}
		return "function"
	case *types.TypeName:
		if _, parameter := object.Type().(*types.TypeParam); !parameter {
			return "type"
		}
	case *types.Const:
		return "constant"
	case *types.Var:
		if object.IsField() {
			return "field"
		} else if object.Parent() == object.Pkg().Scope() {
			return "variable"
		}
	}
	return ""
}

func reportImplementations(base *types.TypeName, wanted *types.Interface) {
	for _, each := range named {
		if kindOf(each) == "" || each.Pos() == base.Pos() {
			continue
		}
		if types.Implements(each.Type(), wanted) || types.Implements(types.NewPointer(each.Type()), wanted) {
			say("extends", each.Pos(), base.Pos())
			for i := range wanted.NumMethods() {
				method := wanted.Method(i)
				found, _, _ := types.LookupFieldOrMethod(each.Type(), true, method.Pkg(), method.Name())
				if found != nil {
					say("overrides", found.Pos(), method.Pos())
				}
			}
		}
	}
}

func reportUnknown(node ast.Node) bool {
	if name, ok := node.(*ast.Ident); ok && !judged[name.Pos()] {
		say("unknown", name.Name, where(name.Pos()))
	}
	if spec, ok := node.(*ast.TypeSpec); ok && !judged[spec.Name.Pos()] {
		say("undecided", "*", where(spec.Name.Pos()))
	}
	return true
}

// The pattern ./... would leave out folders such as _examples.
func folders(paths []string) (found []string) {
	for _, path := range paths {
		found = append(found, "./"+filepath.Dir(path))
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func main() {
	paths := strings.Split(string(must(io.ReadAll(os.Stdin))), "\n")
	list := exec.Command("go", append([]string{"list", "-e", "-test", "-deps", "-json"}, folders(paths)...)...)
	list.Stderr = os.Stderr
	for listings := json.NewDecoder(bytes.NewReader(must(list.Output()))); listings.More(); {
		var each listing
		must(0, listings.Decode(&each))
		if each.ImportPath != "unsafe" {
			check(each)
		}
	}
	for _, each := range named {
		wanted, ok := each.Type().Underlying().(*types.Interface)
		if ok && wanted.NumMethods() > 0 && kindOf(each) != "" {
			reportImplementations(each, wanted)
		}
	}
	for _, path := range paths {
		ast.Inspect(parse(root+path), reportUnknown)
	}
}
