import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.Pattern;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.lang.model.util.ElementFilter;
import javax.tools.ToolProvider;

/** Prints the facts of facts.py for the Java files named on standard input, from javac's trees. */
public class Facts extends TreePathScanner<Void, Void> {
  static final Map<Element, Integer> ids = new HashMap<>();
  static final PrintWriter out = new PrintWriter(System.out, false, StandardCharsets.UTF_8);

  final JavacTask task;
  final Trees trees;
  final CompilationUnitTree unit;
  final String path;
  final String text;

  public static void main(String[] arguments) throws IOException {
    var compiler = ToolProvider.getSystemJavaCompiler();
    var paths = new BufferedReader(new InputStreamReader(System.in)).lines();
    var sources = paths.filter(path -> !path.endsWith("module-info.java")).toList();
    var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    // A missing dependency must not stop it from resolving the rest.
    var options = List.of("-proc:none", "-nowarn", "-XDshould-stop.ifError=FLOW");
    var inputs = files.getJavaFileObjectsFromStrings(sources);
    var task = (JavacTask) compiler.getTask(null, files, null, options, null, inputs);
    var units = task.parse();
    task.analyze();
    for (var unit : units) new Facts(task, unit).scan(unit, null);
    out.flush();
  }

  Facts(JavacTask task, CompilationUnitTree unit) throws IOException {
    this.task = task;
    this.trees = Trees.instance(task);
    this.unit = unit;
    var file = Path.of(unit.getSourceFile().toUri());
    this.path = Path.of("").toAbsolutePath().relativize(file).toString();
    this.text = unit.getSourceFile().getCharContent(true).toString();
  }

  @Override
  public Void visitClass(ClassTree tree, Void none) {
    if (element() instanceof TypeElement type) {
      if (type.getNestingKind() == NestingKind.ANONYMOUS) {
        say("declare", id(type), where(start(getCurrentPath().getParentPath().getLeaf())));
      } else {
        define(type, "type", Math.max(start(tree), end(tree.getModifiers())));
      }
      for (var base : ancestors(type)) say("extends", id(type), id(base));
    }
    return super.visitClass(tree, none);
  }

  @Override
  public Void visitMethod(MethodTree tree, Void none) {
    if (element() instanceof ExecutableElement method) {
      var owner = (TypeElement) method.getEnclosingElement();
      if (end(tree) < 0) return null; // A default constructor.
      if (method.getKind() == ElementKind.CONSTRUCTOR) {
        long from = Math.max(start(tree), end(tree.getModifiers()));
        say("declare", id(owner), where(find(owner.getSimpleName(), from)));
      } else {
        define(method, "method", end(tree.getReturnType()));
        reportOverridden(method, owner);
      }
    }
    return super.visitMethod(tree, none);
  }

  @Override
  public Void visitVariable(VariableTree tree, Void none) {
    if (element() instanceof VariableElement field && field.getKind().isField()) {
      var constant = field.getModifiers().containsAll(Set.of(Modifier.STATIC, Modifier.FINAL));
      define(field, constant ? "constant" : "field", Math.max(start(tree), start(tree.getType())));
    }
    return super.visitVariable(tree, none);
  }

  @Override
  public Void visitIdentifier(IdentifierTree tree, Void none) {
    use(tree.getName(), tree);
    return null;
  }

  @Override
  public Void visitMemberSelect(MemberSelectTree tree, Void none) {
    if (getCurrentPath().getParentPath().getLeaf() instanceof ImportTree i && i.isStatic()) {
      importMembers(tree);
    } else {
      use(tree.getIdentifier(), tree);
    }
    return super.visitMemberSelect(tree, none);
  }

  @Override
  public Void visitMemberReference(MemberReferenceTree tree, Void none) {
    use(tree.getName(), tree);
    return super.visitMemberReference(tree, none);
  }

  /** A lambda implements an interface, but declares no type. */
  @Override
  public Void visitLambdaExpression(LambdaExpressionTree tree, Void none) {
    if (trees.getTypeMirror(getCurrentPath()) instanceof DeclaredType type) {
      say("undecided", id(type.asElement()), where(start(tree)));
    }
    return super.visitLambdaExpression(tree, none);
  }

  /** A static import names every overload at once. */
  void importMembers(MemberSelectTree tree) {
    var owner = trees.getElement(new TreePath(getCurrentPath(), tree.getExpression()));
    if (!(owner instanceof TypeElement type)) return;
    for (var member : task.getElements().getAllMembers(type)) {
      if (member.getSimpleName().equals(tree.getIdentifier())) {
        say("use", id(member), where(end(tree) - 1));
      }
    }
  }

  void use(Name name, Tree tree) {
    int at = (int) end(tree) - name.length();
    if (!text.startsWith(name.toString(), at)) return; // The compiler made this tree up.
    var target = element();
    if (target == null || target.asType().getKind() == TypeKind.ERROR && !target.getKind().isField()) {
      say("unknown", name, where(at));
    } else if (target.getKind() == ElementKind.CONSTRUCTOR) {
      // `this(...)` and `super(...)` call it without naming the type.
      var named = target.getEnclosingElement().getSimpleName().equals(name);
      say(named ? "use" : "declare", id(target.getEnclosingElement()), where(at));
    } else if (target.getSimpleName().equals(name)) {
      say("use", id(target), where(at));
    }
  }

  void define(Element element, String kind, long from) {
    var at = where(find(element.getSimpleName(), from));
    if (isLocal(element)) say("declare", id(element), at);
    else say("define", id(element), at, element.getSimpleName(), kind);
  }

  void reportOverridden(ExecutableElement method, TypeElement owner) {
    for (var base : ancestors(owner)) {
      for (var other : ElementFilter.methodsIn(base.getEnclosedElements())) {
        if (task.getElements().overrides(method, other, owner)) {
          say("overrides", id(method), id(other));
        }
      }
    }
  }

  Set<Element> ancestors(Element type) {
    var found = new HashSet<Element>();
    for (var parent : task.getTypes().directSupertypes(type.asType())) {
      if (parent instanceof DeclaredType declared && found.add(declared.asElement())) {
        found.addAll(ancestors(declared.asElement()));
      }
    }
    return found;
  }

  static boolean isLocal(Element element) {
    if (element instanceof TypeElement type && type.getNestingKind() != NestingKind.MEMBER) {
      return type.getNestingKind() != NestingKind.TOP_LEVEL;
    }
    return isLocal(element.getEnclosingElement());
  }

  /** The public API gives where a declaration starts, but not where its name does. */
  long find(Name name, long from) {
    var word = Pattern.compile("(?<![\\w$])" + Pattern.quote(name.toString()) + "(?![\\w$])");
    var matcher = word.matcher(text);
    return matcher.find((int) Math.max(from, 0)) ? matcher.start() : from;
  }

  Element element() {
    return trees.getElement(getCurrentPath());
  }

  long start(Tree tree) {
    return trees.getSourcePositions().getStartPosition(unit, tree);
  }

  long end(Tree tree) {
    return trees.getSourcePositions().getEndPosition(unit, tree);
  }

  String where(long position) {
    return path + "\t" + unit.getLineMap().getLineNumber(position);
  }

  static int id(Element element) {
    return ids.computeIfAbsent(element, unused -> ids.size());
  }

  static void say(Object... fields) {
    out.println(String.join("\t", Arrays.stream(fields).map(String::valueOf).toList()));
  }
}
