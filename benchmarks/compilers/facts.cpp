// Prints what libclang resolves in C or C++ files, for clang.py to link.
//
// Each line of input is a folder and a command, with tabs between the words. A place in the output
// is PATH:LINE:COLUMN where the name is spelled, which may be in the body of a macro.
#include <clang-c/Index.h>

#include <filesystem>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <unordered_set>
#include <vector>

using std::string;

static const string root = std::filesystem::current_path().string() + "/";
static std::map<CXFile, string> paths;
static std::unordered_set<string> said, expanded;

static string text(CXString owned) {
  string copy = clang_getCString(owned) ? clang_getCString(owned) : "";
  clang_disposeString(owned);
  return copy;
}

static void say(const string &fact) {
  if (said.insert(fact).second) std::cout << fact << '\n';
}

// Empty outside the corpus.
static string place(CXSourceLocation location) {
  CXFile file;
  unsigned line, column;
  clang_getSpellingLocation(location, &file, &line, &column, nullptr);
  if (!file) return "";
  if (!paths.count(file)) {
    string path = std::filesystem::weakly_canonical(text(clang_getFileName(file)));
    paths[file] = path.starts_with(root) ? path.substr(root.size()) : "";
  }
  if (paths[file].empty()) return "";
  return paths[file] + ":" + std::to_string(line) + ":" + std::to_string(column);
}

static string place(CXCursor cursor) { return place(clang_getCursorLocation(cursor)); }

// The place of the definition if this file sees it, or else a name for the linker.
static string id(CXCursor cursor) {
  if (cursor.kind == CXCursor_Constructor) cursor = clang_getCursorSemanticParent(cursor);
  for (CXCursor from; clang_isDeclaration((from = clang_getSpecializedCursorTemplate(cursor)).kind);) {
    if (clang_equalCursors(from, cursor)) break;
    cursor = from;
  }
  if (place(cursor).empty()) return "outside";
  CXCursor definition = clang_getCursorDefinition(cursor);
  if (!clang_Cursor_isNull(definition)) return place(definition);
  return "usr " + text(clang_getCursorUSR(cursor));
}

static string kind(CXCursor cursor) {
  switch (cursor.kind) {
    case CXCursor_FunctionDecl: return "function";
    case CXCursor_CXXMethod: return "method";
    case CXCursor_FunctionTemplate:
      return clang_getTemplateCursorKind(cursor) == CXCursor_FunctionDecl ? "function"
             : clang_getTemplateCursorKind(cursor) == CXCursor_CXXMethod  ? "method" : "none";
    case CXCursor_StructDecl: case CXCursor_UnionDecl: case CXCursor_ClassDecl:
    case CXCursor_EnumDecl: case CXCursor_TypedefDecl: case CXCursor_TypeAliasDecl:
    case CXCursor_ClassTemplate: return "type";
    case CXCursor_FieldDecl: return "field";
    case CXCursor_EnumConstantDecl: return "constant";
    case CXCursor_VarDecl: return "variable";
    case CXCursor_MacroDefinition: return "macro";
    default: return "none";
  }
}

static bool isLocal(CXCursor cursor) {
  CXCursor parent = clang_getCursorSemanticParent(cursor);
  if (!clang_isDeclaration(parent.kind)) return false;
  bool holdsMembers = kind(parent) == "type" || parent.kind == CXCursor_Namespace ||
                      parent.kind == CXCursor_LinkageSpec ||
                      parent.kind == CXCursor_ClassTemplatePartialSpecialization;
  return !holdsMembers || isLocal(parent);
}

// To libclang, C's `int x;` at the top of a file is not yet a definition.
static bool defines(CXCursor cursor) {
  if (cursor.kind == CXCursor_MacroDefinition || clang_isCursorDefinition(cursor)) return true;
  if (clang_CXXMethod_isPureVirtual(cursor)) return true;
  if (cursor.kind != CXCursor_VarDecl || !clang_Cursor_isNull(clang_getCursorDefinition(cursor))) return false;
  if (kind(clang_getCursorSemanticParent(cursor)) == "type") return !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
  return clang_Cursor_getStorageClass(cursor) != CX_SC_Extern;
}

static void declare(CXCursor cursor, const string &at) {
  string name = text(clang_getCursorSpelling(cursor));
  if (cursor.kind == CXCursor_Destructor) cursor = clang_getCursorSemanticParent(cursor);
  if (!defines(cursor) || kind(cursor) == "none" || isLocal(cursor) || at != place(cursor)) {
    say("declare\t" + id(cursor) + "\t" + at + "\t" + name);
  } else {
    say("define\t" + at + "\t" + name + "\t" + kind(cursor) + "\tusr " + text(clang_getCursorUSR(cursor)));
  }
  CXCursor *bases;
  unsigned count;
  clang_getOverriddenCursors(cursor, &bases, &count);
  for (unsigned i = 0; i < count; i++) say("overrides\t" + id(cursor) + "\t" + id(bases[i]));
  if (bases) clang_disposeOverriddenCursors(bases);
}

static void use(CXCursor target, const string &at);

// The tree records only the outermost macro, so the body is asked about those within.
static void expand(CXCursor macro) {
  if (place(macro).empty() || !expanded.insert(place(macro)).second) return;
  CXTranslationUnit unit = clang_Cursor_getTranslationUnit(macro);
  CXToken *tokens;
  unsigned count;
  clang_tokenize(unit, clang_getCursorExtent(macro), &tokens, &count);
  for (unsigned i = 1; i < count; i++) {
    if (clang_getTokenKind(tokens[i]) != CXToken_Identifier) continue;
    CXSourceLocation location = clang_getTokenLocation(unit, tokens[i]);
    CXCursor inner = clang_getCursor(unit, location);
    if (inner.kind == CXCursor_MacroExpansion) use(clang_getCursorReferenced(inner), place(location));
  }
  clang_disposeTokens(unit, tokens, count);
}

static void use(CXCursor target, const string &at) {
  if (target.kind == CXCursor_OverloadedDeclRef && clang_getNumOverloadedDecls(target) == 1) {
    target = clang_getOverloadedDecl(target, 0);
  }
  if (target.kind == CXCursor_MacroDefinition) expand(target);
  else if (!clang_isDeclaration(target.kind)) return;
  say("use\t" + id(target) + "\t" + at + "\t" + text(clang_getCursorSpelling(target)));
}

static CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData) {
  if (clang_Location_isInSystemHeader(clang_getCursorLocation(cursor))) return CXChildVisit_Continue;
  bool declares = clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_MacroDefinition;
  bool names = clang_isReference(cursor.kind) || cursor.kind == CXCursor_DeclRefExpr ||
               cursor.kind == CXCursor_MemberRefExpr || cursor.kind == CXCursor_MacroExpansion;
  string at = declares || names ? place(cursor) : "";
  if (at.empty()) return CXChildVisit_Recurse;
  if (cursor.kind == CXCursor_CXXBaseSpecifier) {
    CXType base = clang_getCanonicalType(clang_getCursorType(cursor));
    say("extends\t" + id(parent) + "\t" + id(clang_getTypeDeclaration(base)));
  } else if (names) {
    use(clang_getCursorReferenced(cursor), at);
  } else if (cursor.kind != CXCursor_UsingDeclaration) {
    declare(cursor, at);
  }
  return CXChildVisit_Recurse;
}

static void compile(CXIndex index, const std::vector<string> &words) {
  std::vector<const char *> command;
  for (size_t i = 1; i < words.size(); i++) command.push_back(words[i].c_str());
  std::filesystem::current_path(words[0]);
  unsigned options = CXTranslationUnit_DetailedPreprocessingRecord | CXTranslationUnit_KeepGoing;
  CXTranslationUnit unit = nullptr;
  clang_parseTranslationUnit2FullArgv(index, nullptr, command.data(), command.size(), nullptr, 0, options, &unit);
  if (!unit) {
    std::cerr << "not parsed: " << words.back() << '\n';
    return;
  }
  paths.clear();
  clang_visitChildren(clang_getTranslationUnitCursor(unit), visit, nullptr);
  clang_disposeTranslationUnit(unit);
}

int main() {
  CXIndex index = clang_createIndex(0, 1);
  for (string line; getline(std::cin, line);) {
    std::vector<string> words;
    std::istringstream stream(line);
    for (string word; getline(stream, word, '\t');) words.push_back(word);
    compile(index, words);
  }
}
