// Prints the facts of facts.py for the TypeScript files named on standard input, from the checker.
const fs = require("fs");
const path = require("path");
const ts = require("typescript");

const paths = fs.readFileSync(0, "utf8").split("\n");
const program = ts.createProgram(paths, {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  jsx: ts.JsxEmit.Preserve,
  strict: true,
  ...projectAliases(),
});
const checker = program.getTypeChecker();
const lines = [];

function projectAliases() {
  const { config = {} } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
  return { baseUrl: options.baseUrl, paths: options.paths, pathsBasePath: options.pathsBasePath };
}

const say = (...fields) => lines.push(fields.join("\t"));

function where(node) {
  const file = node.getSourceFile();
  const { line } = file.getLineAndCharacterOfPosition(node.getStart());
  return `${path.relative(".", file.fileName)}\t${line + 1}`;
}

// A member of a union, a mapped type or an instance stands for those it was made from.
function ids(symbol) {
  if (!symbol) return [];
  const target = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const firsts = checker.getRootSymbols(target).flatMap((root) => root.declarations?.[0] ?? []);
  return firsts.map((node) => `${node.getSourceFile().fileName}:${node.pos}:${node.kind}`);
}

function kindOf(node) {
  if (ts.isClassLike(node) || ts.isInterfaceDeclaration(node)) return "type";
  if (ts.isTypeAliasDeclaration(node) || ts.isEnumDeclaration(node)) return "type";
  if (ts.isFunctionDeclaration(node)) return "function";
  if (ts.isMethodDeclaration(node) || ts.isMethodSignature(node)) return "method";
  if (ts.isAccessor(node)) return "method";
  if (ts.isPropertyDeclaration(node) || ts.isPropertySignature(node)) return "field";
  if (ts.isParameterPropertyDeclaration(node, node.parent)) return "field";
  if (ts.isEnumMember(node)) return "constant";
  if (!ts.isVariableDeclaration(node)) return undefined;
  return ts.getCombinedNodeFlags(node) & ts.NodeFlags.Const ? "constant" : "variable";
}

// Inside a function, a block, a literal or the type of a parameter.
function isLocal(node) {
  const encloses = (each) =>
    ts.isFunctionLike(each) || ts.isBlock(each) || ts.isObjectLiteralExpression(each);
  return Boolean(ts.findAncestor(ts.isParameter(node) ? node.parent.parent : node.parent, encloses));
}

function isOverload(node, symbol) {
  return ts.isFunctionLike(node) && !node.body && symbol.declarations.some((each) => each.body);
}

function declare(name, kind) {
  const symbol = checker.getSymbolAtLocation(name);
  for (const id of ids(symbol)) {
    if (isLocal(name.parent) || isOverload(name.parent, symbol)) say("declare", id, where(name));
    else say("define", id, where(name), name.text, kind);
  }
}

function properties(type, name) {
  const choices = type?.isUnion() ? type.types : [type];
  return choices.flatMap((each) => (each && checker.getPropertyOfType(each, name)) ?? []);
}

// A literal that is passed to a generic function is its own expected type, which says nothing.
function expected(literal, name) {
  const found = properties(checker.getContextualType(literal), name.text);
  return found.filter((symbol) => symbol.valueDeclaration !== name.parent);
}

// `{ a }` names a variable and a property at once, as a value and as a pattern.
function targets(name) {
  const { parent } = name;
  if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent)) {
    if (name === (parent.propertyName ?? parent.name)) {
      return properties(checker.getTypeAtLocation(parent.parent), name.text);
    }
  } else if (parent.name === name && ts.isShorthandPropertyAssignment(parent)) {
    return [checker.getShorthandAssignmentValueSymbol(parent), ...expected(parent.parent, name)];
  } else if (parent.name === name && (ts.isPropertyAssignment(parent) || ts.isJsxAttribute(parent))) {
    return expected(parent.parent, name);
  }
  return [checker.getSymbolAtLocation(name)];
}

function use(name) {
  const found = targets(name).flatMap(ids);
  if (!found.length) say("unknown", name.text, where(name));
  for (const id of found) say("use", id, where(name));
}

function relate(verb, symbol, bases) {
  for (const id of ids(symbol)) for (const base of bases.flatMap(ids)) say(verb, id, base);
}

function inherit(node) {
  const own = checker.getTypeAtLocation(node).symbol;
  if (!node.name) for (const id of ids(own)) say("declare", id, where(node));
  for (const base of node.heritageClauses.flatMap((clause) => [...clause.types])) {
    const type = checker.getTypeAtLocation(base);
    relate("extends", own, [checker.getSymbolAtLocation(base.expression), type.symbol]);
    for (const { name } of node.members.filter((member) => member.name?.text)) {
      relate("overrides", checker.getSymbolAtLocation(name), properties(type, name.text));
    }
  }
}

function visit(node) {
  if (node.heritageClauses) inherit(node);
  if (ts.isMethodDeclaration(node) && ts.isObjectLiteralExpression(node.parent) && node.name.text) {
    relate("overrides", checker.getSymbolAtLocation(node.name), expected(node.parent, node.name));
  }
  if (ts.isMemberName(node)) {
    const kind = node.parent.name === node && kindOf(node.parent);
    if (kind) declare(node, kind);
    else use(node);
  }
  ts.forEachChild(node, visit);
}

for (const each of paths) visit(program.getSourceFile(each));
console.log(lines.join("\n"));
