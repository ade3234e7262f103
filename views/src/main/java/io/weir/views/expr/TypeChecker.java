package io.weir.views.expr;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.parser.CelParser;
import dev.cel.parser.CelParserFactory;
import io.weir.views.yaml.Spelling;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns CEL text into a term with a type. A mistake is an {@link IllegalArgumentException} for the user. */
final class TypeChecker {
    private static final int LONGEST_EXPRESSION = 20_000;
    private static final CelParser PARSER = CelParserFactory.standardCelParserBuilder()
            .setOptions(CelOptions.current()
                    .maxExpressionCodePointSize(LONGEST_EXPRESSION)
                    .enableReservedIds(true)
                    .build())
            .build();
    private static final Pattern FRACTION = Pattern.compile("-? *(\\d*\\.?\\d+(?:[eE][-+]?\\d{1,3})?)");
    private static final Pattern RESERVED = Pattern.compile("reserved identifier: (\\w+)");
    private static final Pattern SQL_HABIT = Pattern.compile("(?i)\\b(and|or|not|is|like)\\b|<>|[^=!<>]=[^=]");

    private final String text;
    private final Inputs inputs;
    private final CelAbstractSyntaxTree tree;
    private final Map<String, Term> columns = new HashMap<>();
    private final Map<String, Term> variables = new HashMap<>();
    private int slots;

    TypeChecker(String text, Inputs inputs) {
        this.text = text;
        this.inputs = inputs;
        try {
            this.tree = PARSER.parse(text).getAst();
        } catch (CelValidationException e) {
            throw new IllegalArgumentException(explain(text, e.getErrors().get(0)), e);
        }
    }

    private static String explain(String text, CelIssue issue) {
        Matcher reserved = RESERVED.matcher(issue.getMessage());
        if (reserved.find()) {
            return "CEL reserves the word " + reserved.group(1) + "; write row['" + reserved.group(1) + "']";
        }
        return "not valid CEL at character " + (issue.getSourceLocation().getColumn() + 1) + ": "
                + issue.getMessage().replaceFirst("(?s) expecting .*", "")
                + (SQL_HABIT.matcher(text).find() ? "; CEL writes ==, !=, &&, ||, ! and x == null" : "");
    }

    Term root() {
        return term(tree.getExpr());
    }

    /** How many values a scope must have room for. */
    int slots() {
        return slots;
    }

    private Term term(CelExpr expr) {
        return switch (expr.getKind()) {
            case CONSTANT -> literal(expr);
            case IDENT ->
                Optional.ofNullable(variables.get(expr.ident().name()))
                        .orElseGet(() -> column(expr.ident().name()));
            case SELECT ->
                isNamespace(expr.select().operand(), "row")
                        ? column(expr.select().field())
                        : ContainerOperators.part(
                                term(expr.select().operand()),
                                Term.literal(ExprType.STRING, expr.select().field()));
            case LIST -> ContainerOperators.list(terms(expr.list().elements().stream()));
            case MAP ->
                ContainerOperators.map(
                        terms(expr.map().entries().stream().map(entry -> entry.key())),
                        terms(expr.map().entries().stream().map(entry -> entry.value())));
            case CALL -> call(expr.call());
            default -> throw new IllegalArgumentException("an expression cannot make a message; use a map");
        };
    }

    private List<Term> terms(Stream<CelExpr> exprs) {
        return exprs.map(this::term).toList();
    }

    private Term literal(CelExpr expr) {
        CelConstant constant = expr.constant();
        return switch (constant.getKind()) {
            case NULL_VALUE -> Term.literal(ExprType.NULL, null);
            case BOOLEAN_VALUE -> Term.literal(ExprType.BOOL, constant.booleanValue());
            case INT64_VALUE -> Term.literal(ExprType.INT, constant.int64Value());
            case DOUBLE_VALUE -> Term.literal(ExprType.DECIMAL, fraction(expr));
            case STRING_VALUE -> Term.literal(ExprType.STRING, constant.stringValue());
            case BYTES_VALUE ->
                Term.literal(
                        ExprType.BYTES, ByteBuffer.wrap(constant.bytesValue().toByteArray()));
            default -> throw new IllegalArgumentException("there are no unsigned numbers; drop the u");
        };
    }

    /** The parser has rounded it to a double, so the digits are read again. */
    private BigDecimal fraction(CelExpr expr) {
        double rounded = expr.constant().doubleValue();
        int start =
                text.offsetByCodePoints(0, tree.getSource().getPositionsMap().getOrDefault(expr.id(), 0));
        Matcher digits = FRACTION.matcher(text).region(start, text.length());
        if (!digits.lookingAt() || Double.parseDouble(digits.group(1)) != Math.abs(rounded)) {
            throw new IllegalArgumentException("the number at character " + (start + 1) + " is out of range");
        }
        BigDecimal exact = Casts.decimal(digits.group(1));
        return rounded < 0 ? exact.negate() : exact;
    }

    private Term column(String name) {
        Term known = columns.get(name);
        if (known != null) {
            return known;
        }
        int column = inputs.names().indexOf(name);
        if (column < 0) {
            throw new IllegalArgumentException("unknown column \"" + name + "\"" + Spelling.hint(name, inputs.names()));
        }
        int slot = slots++;
        Term term = new Term(ExprType.of(inputs.use(name)), false, scope -> scope.column(slot, column));
        columns.put(name, term);
        return term;
    }

    private boolean isNamespace(CelExpr expr, String name) {
        return isWord(expr, name) && !inputs.names().contains(name);
    }

    private boolean isWord(CelExpr expr, String name) {
        return expr.identOrDefault().name().equals(name) && !variables.containsKey(name);
    }

    private Term call(CelExpr.CelCall call) {
        String name = call.function();
        List<CelExpr> args = call.args();
        CelExpr target = call.target().orElse(null);
        if (name.equals("_[_]")
                && isWord(args.get(0), "row")
                && args.get(1).constantOrDefault().getKind() == CelConstant.Kind.STRING_VALUE) {
            return column(args.get(1).constant().stringValue());
        }
        if (target != null && ContainerOperators.MACROS.contains(name)) {
            return macro(name, term(target), args);
        }
        if (target != null && (isNamespace(target, "regex") || isNamespace(target, "math"))) {
            return apply(isWord(target, "regex") ? "regex." + name : name, terms(args.stream()));
        }
        return apply(name, terms(Stream.concat(call.target().stream(), args.stream())));
    }

    private Term macro(String name, Term range, List<CelExpr> args) {
        if (args.size() != 2 || args.get(0).getKind() != CelExpr.ExprKind.Kind.IDENT) {
            throw new IllegalArgumentException(name + " is written like items." + name + "(x, ...)");
        }
        String variable = args.get(0).ident().name();
        int slot = slots++;
        Term outer = variables.put(
                variable, new Term(ContainerOperators.variableType(name, range), false, scope -> scope.variable(slot)));
        Term body = term(args.get(1));
        variables.compute(variable, (unused, inner) -> outer);
        return ContainerOperators.macro(name, range, slot, body);
    }

    private static Term apply(String name, List<Term> operands) {
        if (operands.isEmpty()) {
            return Functions.ALL.call(name, operands);
        }
        Term first = operands.get(0);
        boolean container = first.type().item() != null;
        return switch (name) {
            case "_&&_", "_||_" -> LogicOperators.junction(name.equals("_||_"), operands);
            case "!_" -> LogicOperators.not(first);
            case "_?_:_" -> LogicOperators.choice(operands);
            case "_==_" -> LogicOperators.equal(operands, "==");
            case "_!=_" -> LogicOperators.not(LogicOperators.equal(operands, "!="));
            case "_<_" -> LogicOperators.order(operands, "<", order -> order < 0);
            case "_<=_" -> LogicOperators.order(operands, "<=", order -> order <= 0);
            case "_>_" -> LogicOperators.order(operands, ">", order -> order > 0);
            case "_>=_" -> LogicOperators.order(operands, ">=", order -> order >= 0);
            case "@in" -> LogicOperators.in(first, operands.get(1));
            case "_[_]" -> ContainerOperators.part(first, operands.get(1));
            case "has" ->
                LogicOperators.not(
                        LogicOperators.isNull(counted(name, operands, 1).get(0)));
            case "coalesce" -> LogicOperators.coalesce(operands);
            case "nullIf" -> LogicOperators.nullIf(counted(name, operands, 2));
            case "greatest", "least" -> LogicOperators.extreme(operands, name, name.equals("least") ? -1 : 1);
            case "sum" -> ContainerOperators.sum(counted(name, operands, 1).get(0));
            case "min", "max" ->
                operands.size() == 1
                        ? LogicOperators.extremeItem(first, name, name.equals("min") ? -1 : 1)
                        : LogicOperators.extreme(operands, name, name.equals("min") ? -1 : 1);
            case "size" ->
                container
                        ? ContainerOperators.size(counted(name, operands, 1).get(0))
                        : Functions.ALL.call(name, operands);
            case "_+_" ->
                first.type().sort() == ExprType.Sort.LIST
                        ? ContainerOperators.concat(operands)
                        : Functions.ALL.call(name, operands);
            default -> Functions.ALL.call(name, operands);
        };
    }

    private static List<Term> counted(String name, List<Term> operands, int count) {
        if (operands.size() != count) {
            throw new IllegalArgumentException(name + " takes " + count + (count == 1 ? " argument" : " arguments"));
        }
        return operands;
    }
}
