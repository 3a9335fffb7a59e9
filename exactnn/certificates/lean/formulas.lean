/-! The statement as data. The kernel confirms that it means what the statement says. It is then
evaluated at points, or lowered to facts about the gates of a `System`. -/

inductive Num | nat (n : Nat) | neg (a : Num) | div (a : Num) (n : Nat)

/-- Variables count back from the last unit. A `gate` is a hint, which says nothing of the value. -/
inductive Expr
  | num (c : Num) | var (i : Nat) | neg (a : Expr) | scale (c : Num) (a : Expr)
  | add (a b : Expr) | sub (a b : Expr) | dot (weights : List (Int × Nat)) (skipped count : Nat)
  | max (gate : Nat) (a b : Expr) | min (gate : Nat) (a b : Expr) | step (gate : Nat) (a : Expr)

/-- A hint is the code of the same inequality as a fact, or for `eq` those of `≤` and `≥`. -/
inductive Formula
  | truth (b : Bool) | le (hint : Nat) (a b : Expr) | lt (hint : Nat) (a b : Expr)
  | eq (below above : Nat) (a b : Expr) | multiple (c : Num) (a : Expr)
  | not (p : Formula) | and (p q : Formula) | or (p q : Formula)

def Expr.relu (gate : Nat) (z : Expr) := Expr.max gate (.num (.nat 0)) z
def Expr.abs (gate : Nat) (z : Expr) := Expr.max gate z z.neg
def Expr.leakyRelu (gate : Nat) (slope : Num) (z : Expr) := (z.relu gate).add (.scale slope (.min gate (.num (.nat 0)) z))
def Expr.stepFromZero (gate : Nat) (z : Expr) := (Expr.num (.nat 1)).sub (z.neg.step gate)

def Num.value : Num → K
  | nat n => OfNat.ofNat n | neg a => -a.value | div a n => a.value / OfNat.ofNat n

def nth {α : Type} (default : α) (list : List α) : Nat → α :=
  list.rec (fun _ => default) fun x _ rest i => i.rec x fun i _ => rest i

def window {α : Type} (env : List α) (skipped count : Nat) := ((env.drop skipped).take count).reverse

def Expr.value (env : List K) : Expr → K
  | num c => c.value | var i => nth 0 env i | neg a => -a.value env | scale c a => c.value * a.value env
  | add a b => a.value env + b.value env | sub a b => a.value env - b.value env
  | max _ a b => Max.max (a.value env) (b.value env) | min _ a b => Min.min (a.value env) (b.value env)
  | step _ a => _root_.step (a.value env) | dot ws i n => _root_.dot ws (window env i n)

def Formula.Means (env : List K) : Formula → Prop
  | truth b => bif b then True else False
  | le _ a b => a.value env ≤ b.value env | lt _ a b => a.value env < b.value env
  | eq _ _ a b => a.value env = b.value env | multiple c a => isMultiple c.value (a.value env)
  | not p => ¬ p.Means env | and p q => p.Means env ∧ q.Means env | or p q => p.Means env ∨ q.Means env

/-- The values of the units and then of the inputs, last first. -/
def run {α : Type} (value : List α → Expr → α) (units : List Expr) (inputs : List α) : List α :=
  units.foldl (fun env unit => value env unit :: env) inputs.reverse

/-- `P` holds once these units are run. A proof names their values one by one, as the statement does,
since comparing two whole networks by unfolding can take exponential time. -/
def After (P : List K → Prop) (units : List Expr) (env : List K) :=
  P (units.foldl (fun env unit => unit.value env :: env) env)

theorem After.next {P : List K → Prop} {unit units env} (h : After P (unit :: units) env) (x : K)
    (same : x = unit.value env) : After P units (x :: env) := same ▸ h

theorem nth_map {α β : Type} (f : α → β) (d) (list : List α) : ∀ i, nth (f d) (list.map f) i = f (nth d list i) := by
  induction list with
  | nil => exact fun _ => rfl
  | cons _ _ ih => exact fun | 0 => rfl | i + 1 => ih i

theorem window_map {α β : Type} (f : α → β) (env i n) : window (env.map f) i n = (window env i n).map f := by
  simp [window]

/-! ### At rational points -/

theorem cast_nat (n : Nat) : (ofRat (n : Rat) : K) = OfNat.ofNat n := (ofNat_eq n).symm
@[local simp] theorem cast_zero : (ofRat 0 : K) = 0 := cast_nat 0
@[local simp] theorem cast_one : (ofRat 1 : K) = 1 := cast_nat 1
attribute [local simp] ofRat_add ofRat_sub ofRat_mul ofRat_div ofRat_neg

theorem cast_pos {a : Rat} (h : 0 < a) : (0 : K) < ofRat a := by
  have num := OrderedRing.pos_intCast_of_pos (R := K) a.num (by have := @Rat.num_nonneg a; have := @Rat.num_eq_zero a; grind)
  rw [ofRat, Field.div_eq_mul_inv]
  exact OrderedRing.mul_pos num (Field.IsOrdered.inv_pos_iff.2 (OrderedRing.pos_natCast_of_pos _ a.den_pos))

theorem cast_order (a b : Rat) : ((ofRat a : K) ≤ ofRat b ↔ a ≤ b) ∧ ((ofRat a : K) < ofRat b ↔ a < b) ∧ ((ofRat a : K) = ofRat b ↔ a = b) := by
  have p := @cast_pos K _ (a - b); have q := @cast_pos K _ (b - a); simp only [ofRat_sub] at p q
  have : a = b → (ofRat a : K) = ofRat b := congrArg _
  generalize (ofRat a : K) = x, (ofRat b : K) = y at *
  grind

def Num.rat : Num → Rat | nat n => n | neg a => -a.rat | div a n => a.rat / n
def ratDot : List (Int × Nat) → List Rat → Rat
  | w :: ws, x :: xs => mkRat w.1 w.2 * x + ratDot ws xs
  | _, _ => 0

@[local simp] theorem cast_weight (p : Int) (q : Nat) : (ofRat (mkRat p q) : K) = p / ((q : Int) : K) := by
  rw [Rat.mkRat_eq_div, ofRat_div, ← Rat.intCast_natCast, ← intCast_eq, ← intCast_eq]

def Expr.rat (env : List Rat) : Expr → Rat
  | num c => c.rat | var i => nth 0 env i | neg a => -a.rat env | scale c a => c.rat * a.rat env
  | add a b => a.rat env + b.rat env | sub a b => a.rat env - b.rat env
  | max _ a b => if a.rat env ≤ b.rat env then b.rat env else a.rat env
  | min _ a b => if a.rat env ≤ b.rat env then a.rat env else b.rat env
  | step _ a => if 0 < a.rat env then 1 else 0
  | dot ws i n => ratDot ws (window env i n)

def Formula.test (env : List Rat) : Formula → Bool
  | truth b => b | le _ a b => a.rat env ≤ b.rat env | lt _ a b => a.rat env < b.rat env
  | eq _ _ a b => a.rat env = b.rat env | multiple c a => a.rat env = (a.rat env / c.rat).num * c.rat
  | not p => !p.test env | and p q => p.test env && q.test env | or p q => p.test env || q.test env

@[local simp] theorem Num.cast (c : Num) : (c.value : K) = ofRat c.rat := by
  induction c <;> simp [Num.value, Num.rat, cast_nat, *]

theorem Expr.cast (env : List Rat) (e : Expr) : (e.value (env.map ofRat) : K) = ofRat (e.rat env) := by
  have sign (a : Rat) : (0 : K) < ofRat a ↔ 0 < a := by simpa using (cast_order (K := K) 0 a).2.1
  induction e with
  | var i => simpa [value, rat] using nth_map (ofRat (α := K)) 0 env i
  | dot ws i n =>
    rw [value, rat, window_map]; generalize window env i n = xs
    induction ws generalizing xs <;> cases xs <;> simp [_root_.dot, ratDot, *]
  | _ => simp [value, rat, Max.max, Min.min, _root_.step, cast_order, apply_ite ofRat, *]

theorem Formula.cast (env : List Rat) (p : Formula) : p.Means (env.map (ofRat (α := K))) ↔ p.test env := by
  induction p with
  | truth b => cases b <;> simp [Means, test]
  | multiple c a =>
    have (n : Int) : (ofRat (a.rat env) : K) = n * ofRat c.rat ↔ a.rat env = n * c.rat := by
      rw [show (n : K) = ofRat n from intCast_eq n, ← ofRat_mul, (cast_order _ _).2.2]
    simp only [Means, test, isMultiple, Expr.cast, Num.cast, this, decide_eq_true_eq]
    refine ⟨fun ⟨n, h⟩ => ?_, fun h => ⟨_, h⟩⟩
    by_cases zero : c.rat = 0 <;> simp [h, zero, Rat.mul_div_cancel]
  | _ => simp [Means, test, Expr.cast, cast_order, *]

def HoldsAt (K : Type) [OrderedField K] (units : List Expr) (p : Formula) (points : List (List Num)) :=
  ∀ inputs ∈ points.map (·.map (Num.value (K := K))), p.Means (run Expr.value units inputs)

theorem at_points {units p} (points : List (List Num))
    (h : points.all (fun point => Formula.test (run Expr.rat units (point.map Num.rat)) p) = true) :
    HoldsAt K units p points := by
  have same (inputs : List Rat) : run Expr.value units (inputs.map ofRat) = (run Expr.rat units inputs).map (ofRat (α := K)) := by
    unfold run; rw [← List.map_reverse]; exact List.foldl_hom _ (by simp [Expr.cast])
  refine List.forall_mem_map.2 fun point listed => ?_
  have := (p.cast (K := K) _).2 (List.all_eq_true.1 h point listed)
  simpa [← same, Function.comp_def, funext (Num.cast (K := K))] using this

theorem HoldsAt.after {units p points} (h : HoldsAt K units p points) (inputs : List K) :
    After (fun env => inputs ∈ points.map (·.map Num.value) → p.Means env) units inputs.reverse := h inputs

theorem HoldsAt.append {units p a b} (g : HoldsAt K units p a) (h : HoldsAt K units p b) : HoldsAt K units p (a ++ b) := by
  unfold HoldsAt at *; rw [List.map_append]; exact List.forall_mem_append.2 ⟨g, h⟩

/-! ### Lowering -/

/-- Variables with their weights. The operations keep them falling, and without zeros. -/
abbrev Form := List (Nat × Rat)

namespace Form
def value (X : Nat → K) (f : Form) : K := f.foldr (fun t rest => ofRat t.2 * X t.1 + rest) 0

def insert (t : Nat × Rat) (f : Form) : Form := f.rec [t] fun u rest inserted =>
  bif Nat.blt u.1 t.1 then t :: u :: rest else bif Nat.blt t.1 u.1 then u :: inserted
  else bif t.2 + u.2 == 0 then rest else (t.1, t.2 + u.2) :: rest
def add (f g : Form) : Form := g.foldr (fun t sum => bif t.2.num == 0 then sum else insert t sum) f
def scale (c : Rat) (f : Form) : Form := bif c == 1 then f else bif c == 0 then [] else f.map fun t => (t.1, c * t.2)
def sub (f g : Form) := add f (scale (-1) g)
def term (v : Nat) (c : Rat) : Form := add [] [(v, c)]
def lead (f : Form) : Rat := (f.headD (0, 1)).2

/-- The number that `g` must be multiplied by to give `f`. -/
def ratio (f g : Form) : Option Rat := if f == scale (lead f / lead g) g then some (lead f / lead g) else none

variable {X : Nat → K}

@[local simp] theorem value_nil : value X [] = 0 := rfl
@[local simp] theorem value_cons {t f} : value X (t :: f) = ofRat t.2 * X t.1 + value X f := rfl

theorem value_insert (t f) : value X (insert t f) = ofRat t.2 * X t.1 + value X f := by
  induction f with
  | nil => rfl
  | cons u rest ih =>
    show value X (bif _ then _ else bif _ then u :: insert t rest else _) = _
    have : t.2 + u.2 = 0 → (ofRat t.2 + ofRat u.2 : K) = 0 := fun h => by rw [← ofRat_add, h, cast_zero]
    simp only [Bool.cond_eq_ite, Nat.blt_eq, beq_iff_eq, apply_ite (value X), value_cons, ih, ofRat_add]
    generalize (ofRat t.2 : K) = a, (ofRat u.2 : K) = b at *
    by_cases e : t.1 = u.1 <;> grind

theorem value_add (f g) : value X (add f g) = value X f + value X g := by
  induction g with
  | nil => simp [add]
  | cons t g ih =>
    show value X (bif _ then add f g else insert t (add f g)) = _
    by_cases zero : t.2 = 0 <;> simp [Bool.cond_eq_ite, zero, value_insert, ih]; grind

theorem value_scale (c f) : value X (scale c f) = ofRat c * value X f := by
  have : value X (f.map fun t => (t.1, c * t.2)) = ofRat c * value X f := by
    induction f <;> simp [*]; generalize (ofRat c : K) = a; grind
  simp only [scale, Bool.cond_eq_ite, beq_iff_eq]; repeat' split
  all_goals simp [*]

theorem value_sub (f g) : value X (sub f g) = value X f - value X g := by simp [sub, value_add, value_scale]; grind
theorem value_term (v c) : value X (term v c) = ofRat c * X v := by simp [term, value_add]
theorem value_ratio {f g r} (h : ratio f g = some r) : value X f = ofRat r * value X g := by
  rw [← value_scale]; simp [ratio] at h; rw [← h.2, ← h.1]
end Form

attribute [local simp] Form.value_nil Form.value_cons Form.value_add Form.value_scale Form.value_sub Form.value_term

namespace System
variable (s : System)

def sum (v : Nat) : Form := (s.get v).terms.map fun t => (t % 2 ^ 32, signed (t / 2 ^ 32))

/-- The ReLU or the step of a form that is constant, or a multiple of a gate's pre-activation. -/
def activate (isStep : Bool) (g : Nat) (f : Form) : Option Form :=
  if f = [] then some [] else if f = [(0, f.lead)] then
    some (if 0 < f.lead then bif isStep then [(0, 1)] else f else [])
  else if s.firstGate ≤ g ∧ g < s.gatesEnd ∧ (s.get g).isStep = isStep then
    (f.ratio (s.sum g)).bind fun r =>
      let c := r * ((s.get g).denominator : Int)
      if 0 < r then some [(g, bif isStep then 1 else c)] else bif isStep then none else some (f.add [(g, -c)])
  else none

/-- Most values are one gate, which needs no product. -/
def addScaled (c : Rat) (sum : Form) : Form → Form
  | [(v, ⟨.ofNat 1, 1, _, _⟩)] => sum.add [(v, c)]
  | f => sum.add (f.scale c)

def lowerDot (sum : Form) : List (Int × Nat) → List (Option Form) → Option Form
  | w :: ws, x :: xs => x.bind fun x => lowerDot (addScaled (mkRat w.1 w.2) sum x) ws xs
  | _, _ => some sum

def lower (env : List (Option Form)) : Expr → Option Form
  | .num c => some (.term 0 c.rat)
  | .var i => nth none env i
  | .neg a => (lower env a).map (.scale (-1))
  | .scale c a => (lower env a).map (.scale c.rat)
  | .add a b => (lower env a).bind fun a => (lower env b).map a.add
  | .sub a b => (lower env a).bind fun a => (lower env b).map a.sub
  | .max g a b => (lower env a).bind fun a => (lower env b).bind fun b => (s.activate false g (b.sub a)).map a.add
  | .min g a b => (lower env a).bind fun a => (lower env b).bind fun b => (s.activate false g (a.sub b)).map a.sub
  | .step g a => (lower env a).bind (s.activate true g)
  | .dot ws i n => lowerDot [] ws (window env i n)

/-- Whether the form of a fact is a positive multiple of `b - a`. -/
def agrees (env : List (Option Form)) (code : Nat) (a b : Expr) : Bool :=
  let v := s.varOf code
  let own := (Form.scale (signed (s.aOf code)) (s.sum v)).add [(v, signed (s.cOf code)), (0, signed (s.bOf code))]
  ((s.lower env (b.sub a)).bind own.ratio).any (0 < ·)

def atom (env : List (Option Form)) (code : Nat) (a b : Expr) (holds : Bool) : List Nat :=
  bif s.agrees env code a b then [2 * (code / 2) + (!holds).toNat] else []

def both (p q : List (List Nat)) := p.flatMap fun c => q.map (c ++ ·)

/-- Where a formula has a truth value, the facts of one of these lists hold. -/
def cases (env : List (Option Form)) : Formula → Bool → List (List Nat)
  | .truth b, is => if b = is then [[]] else []
  | .le code a b, is => [s.atom env code a b is]
  | .lt code a b, is => [s.atom env code b a (!is)]
  | .eq c d a b, true => [s.atom env c a b true ++ s.atom env d b a true]
  | .eq c d a b, false => [s.atom env c a b false, s.atom env d b a false]
  | .multiple _ _, _ => [[]]
  | .not p, is => cases env p (!is)
  | .and p q, true => both (cases env p true) (cases env q true)
  | .and p q, false => cases env p false ++ cases env q false
  | .or p q, true => cases env p true ++ cases env q true
  | .or p q, false => both (cases env p false) (cases env q false)

/-- The variables that a formula puts on a grid, with its spacing. -/
def grids : Formula → List (Nat × Rat)
  | .multiple c (.var i) => [(i, c.rat)] | .and p q => grids p ++ grids q | _ => []

variable {s} {X : Nat → K} (m : s.Model X)

theorem value_sum (v) : (s.sum v).value X = s.S X v := by
  unfold sum S total; induction (s.get v).terms <;> simp [← intCast_eq, *]

def Lowers (X : Nat → K) (f : Option Form) (x : K) := ∀ g, f = some g → g.value X = x

structure Lowered (X : Nat → K) where
  form : Option Form
  value : K
  lowers : Lowers X form value

theorem value_addScaled (c sum f) : (addScaled c sum f).value X = sum.value X + ofRat c * f.value X := by
  unfold addScaled; split
  next v a b => rw [show Rat.mk' (.ofNat 1) 1 a b = 1 from rfl]; simp
  next => simp

theorem lower_dot (ws) (xs : List (Lowered X)) (sum : Form) :
    Lowers X (lowerDot sum ws (xs.map (·.form))) (sum.value X + dot ws (xs.map (·.value))) := by
  induction ws generalizing xs sum with
  | nil => simp [Lowers, lowerDot, dot]
  | cons w ws ih =>
    cases xs with
    | nil => simp [Lowers, lowerDot, dot]
    | cons x xs =>
      intro g h; have ⟨f, e, h⟩ := Option.bind_eq_some_iff.1 h
      simp [ih _ _ g h, dot, value_addScaled, x.lowers f e, Semiring.add_assoc]

theorem on_grids {env : List K} {p : Formula} (h : p.Means env) : ∀ t ∈ grids p, isMultiple (ofRat t.2) (nth 0 env t.1) := by
  fun_induction grids p
  next => simpa [Formula.Means, Expr.value] using h
  next p q => exact List.forall_mem_append.2 ⟨p h.1, q h.2⟩
  next => nofun

include m

theorem Model.activate (isStep g) (f : Form) :
    Lowers X (s.activate isStep g f) (bif isStep then step (f.value X) else max 0 (f.value X)) := by
  intro result h; unfold System.activate at h; simp only [step, max]
  split at h
  next e => cases h; subst e; cases isStep <;> simp [show ¬ (0 : K) < 0 by grind]
  split at h
  next e =>
    have : f.value X = ofRat f.lead := by simpa [m.one] using congrArg (Form.value X) e
    have order := (cast_order (K := K) 0 f.lead).2.1; rw [cast_zero, ← this] at order; clear this e
    cases h; cases isStep <;> split <;> simp [m.one] <;> grind
  split at h
  next c =>
    have ⟨r, ratio, h⟩ := Option.bind_eq_some_iff.1 h
    have ratio := Form.value_ratio (X := X) ratio; rw [value_sum] at ratio
    have value := m.gates g c.1 c.2.1; simp only [gate, c.2.2, step, relu, max] at value
    have pos := m.denominator_pos (Nat.lt_of_lt_of_le c.2.1 m.sound.1.2.2.2.2)
    have order := (cast_order (K := K) 0 r).2.1; rw [cast_zero] at order
    have := @OrderedRing.mul_pos_iff K _ _ _ _ _ _ (ofRat r) (s.S X g)
    have := @OrderedRing.mul_nonneg_iff K _ _ _ _ _ _ (ofRat r) (s.S X g)
    generalize ((s.get g).denominator : Int) = d at *
    have scaled : isStep = false → d * X g = max 0 (s.S X g) := by simp only [max]; grind
    dsimp only at h; split at h <;> cases isStep <;> cases h <;> simp [← intCast_eq, max] at scaled ⊢
    all_goals generalize (ofRat r : K) = a at *; grind
  next => cases h

theorem Model.lower (known : List (Lowered X)) (e : Expr) :
    Lowers X (s.lower (known.map (·.form)) e) (e.value (known.map (·.value))) := by
  have := m.activate
  induction e with
  | var i =>
    let missing : Lowered X := ⟨none, 0, nofun⟩
    have := (nth missing known i).lowers
    rwa [← nth_map Lowered.form, ← nth_map Lowered.value] at this
  | dot ws i n => simpa [System.lower, Expr.value, window_map] using lower_dot ws (window known i n) []
  | num c => simp [Lowers, System.lower, Expr.value, m.one]
  | _ =>
    simp only [Lowers, System.lower, Expr.value, Option.bind_eq_some_iff, Option.map_eq_some_iff, max, min, Num.cast] at *
    have : (ofRat (-1) : K) = -1 := by simp
    grind [Form.value_add, Form.value_sub, Form.value_scale]

theorem Model.cases {forms : List (Option Form)} {env : List K} (h : ∀ e, Lowers X (s.lower forms e) (e.value env)) (p : Formula) (is : Bool) :
    (p.Means env ↔ is) → ∃ c ∈ s.cases forms p is, ∀ code ∈ c, s.Holds X code := by
  have atom (code a b) (holds : Bool) (given : Expr.value env a ≤ Expr.value env b ↔ holds) : ∀ c ∈ s.atom forms code a b holds, s.Holds X c := by
    unfold System.atom; cases e : s.agrees forms code a b
    · nofun
    simp only [agrees, Option.any_eq_true, Option.bind_eq_some_iff, decide_eq_true_eq] at e
    have ⟨r, ⟨f, lowered, ratio⟩, pos⟩ := e
    have ratio := Form.value_ratio (X := X) ratio; rw [h _ f lowered] at ratio
    have same : Nat.div (2 * (code / 2) + (!holds).toNat) 2 = Nat.div code 2 := by show _ / 2 = _ / 2; cases holds <;> simp <;> omega
    have form : s.form X (2 * (code / 2) + (!holds).toNat) = ofRat r * (b.value env - a.value env) := by
      simpa [form, aOf, bOf, cOf, varOf, same, value_sum, ← intCast_eq, m.one, Expr.value] using ratio
    have := Field.IsOrdered.mul_le_mul_iff_of_pos_left (a := 0) (b := b.value env - a.value env) (cast_pos (K := K) pos)
    simp only [cond_true, List.forall_mem_singleton, Holds, form]; clear ratio form e same
    generalize (ofRat r : K) = x at *; cases holds <;> simp at this given ⊢ <;> grind
  have and {p q : List (List Nat)} (a : ∃ c ∈ p, ∀ code ∈ c, s.Holds X code) (b : ∃ c ∈ q, ∀ code ∈ c, s.Holds X code) :
      ∃ c ∈ both p q, ∀ code ∈ c, s.Holds X code :=
    have ⟨c, a⟩ := a; have ⟨d, b⟩ := b
    ⟨c ++ d, List.mem_flatMap.2 ⟨c, a.1, List.mem_map_of_mem b.1⟩, List.forall_mem_append.2 ⟨a.2, b.2⟩⟩
  have left {P : List Nat → Prop} {p q : List (List Nat)} : (∃ c ∈ p, P c) → ∃ c ∈ p ++ q, P c := .imp fun _ => .imp_left (List.mem_append_left _)
  have right {P : List Nat → Prop} {p q : List (List Nat)} : (∃ c ∈ q, P c) → ∃ c ∈ p ++ q, P c := .imp fun _ => .imp_left (List.mem_append_right _)
  fun_induction System.cases s forms p is <;> simp only [Formula.Means] <;> intro given
  next => simp
  next b is _ => cases b <;> cases is <;> simp_all
  next => simpa using atom _ _ _ _ given
  next => simpa using atom _ _ _ _ (by grind)
  next => exact ⟨_, .head _, List.forall_mem_append.2 ⟨atom _ _ _ _ (by grind), atom _ _ _ _ (by grind)⟩⟩
  next a b =>
    by_cases a.value env ≤ b.value env
    · exact ⟨_, .tail _ (.head _), atom _ _ _ _ (by grind)⟩
    · exact ⟨_, .head _, atom _ _ _ _ (by grind)⟩
  next => simp
  next ih => exact ih (by grind)
  next p q => exact and (p (by grind)) (q (by grind))
  next a _ p q => exact (Classical.em (a.Means env)).elim (fun _ => right (q (by grind))) fun _ => left (p (by grind))
  next a _ p q => exact (Classical.em (a.Means env)).elim (fun _ => left (p (by grind))) fun _ => right (q (by grind))
  next p q => exact and (p (by grind)) (q (by grind))

omit m
variable (s)

/-- The code of `0 < 1`, which takes up the slack of a refutation. -/
def oneIsPositive := s.encode 0 0 0 3 + 1

/-- `forms` are those of the units and the inputs, last first. The first `k` units are confirmed. -/
def LoweredUpTo (units : List Expr) (forms : List (Option Form)) (k : Nat) : Prop :=
  run s.lower (units.take k) ((List.range' 1 (s.firstGate - 1)).map fun v => some [(v, 1)]) = forms.drop (units.length - k)
instance (units forms k) : Decidable (s.LoweredUpTo units forms k) := by unfold LoweredUpTo; infer_instance

theorem LoweredUpTo.more {s : System} {units forms k} (h : s.LoweredUpTo units forms k) (l)
    (new : k ≤ l ∧ (((units.drop k).take (l - k)).foldl (fun env unit => s.lower env unit :: env)
      (forms.drop (units.length - k)) == forms.drop (units.length - l)) = true) : s.LoweredUpTo units forms l := by
  unfold LoweredUpTo run at *
  rw [← eq_of_beq new.2, ← h, ← List.foldl_append, ← List.take_add, Nat.add_sub_cancel' new.1]

/-- The root has the facts of the domain, and each way for the goal to fail is a clause. -/
def Fits (units : List Expr) (forms : List (Option Form)) (k : Nat) (domain goal : Formula) (root : List Nat) : Prop :=
  k = units.length ∧
  s.decode s.oneIsPositive = (1, 0, 0, 0, -1) ∧ (s.get 0).quantum = 0 ∧
  s.cases forms domain true = [root] ∧ s.cases forms goal false = s.clauses ∧
  ∀ v ∈ List.range' 1 (s.firstGate - 1),
    (s.get v).quantum ≠ 0 → (units.length + (s.firstGate - 1 - v), (s.get v).quantum) ∈ grids domain

instance (units forms k domain goal root) : Decidable (s.Fits units forms k domain goal root) := by unfold Fits; infer_instance

def start (root : List Nat) : List Goal := [(s.pushAll 0 (s.oneIsPositive :: root), 2 ^ s.clauses.length - 1)]

theorem nth_getD {α : Type} (d : α) (list : List α) : ∀ i, nth d list i = list.getD i d := by
  induction list with
  | nil => exact fun _ => rfl
  | cons _ _ ih => exact fun | 0 => rfl | i + 1 => ih i

theorem everywhere {s : System} {units forms n domain goal root} (sound : s.SoundFrom 0)
    (lowered : s.LoweredUpTo units forms n) (fits : s.Fits units forms n domain goal root)
    (done : s.Done (s.start root)) (inputs : List K) (count : inputs.length + 1 = s.firstGate) :
    After (fun env => domain.Means env → goal.Means env) units inputs.reverse := by
  show domain.Means (run Expr.value units inputs) → goal.Means (run Expr.value units inputs)
  intro inside; have ⟨all, one, constant, facts, clauses, grid⟩ := fits; have ⟨_, _, _, _, _⟩ := sound.1
  have ⟨X, hX⟩ := s.exists_values sound (fun v => (1 :: inputs).getD v 0) (s.gatesEnd - s.firstGate) (by omega)
  have input (i) (h : i < inputs.length) : nth 0 inputs.reverse i = X (inputs.length - i) := by
    rw [hX, if_pos (by omega), nth_getD, show inputs.length - i = inputs.length - 1 - i + 1 by omega]
    simp [List.getElem?_reverse h]
  have kept (units : List Expr) (i) : ∀ env : List K, nth 0 (units.foldl (fun env unit => unit.value env :: env) env) (units.length + i) = nth 0 env i := by
    induction units generalizing i with
    | nil => simp
    | cons _ _ ih => intro env; rw [List.length_cons, Nat.add_right_comm, Nat.add_assoc]; exact ih (i + 1) _
  have m : s.Model X := by
    refine ⟨sound, by rw [hX, if_pos (by omega)]; rfl, fun v _ _ => ?_, fun v _ => ?_, fun v _ q => ?_⟩
    · rw [hX, if_neg (by omega), if_pos (by omega)]
    · rw [hX, if_neg (by omega), if_neg (by omega)]
    · have : v ≠ 0 := fun e => q (e ▸ constant)
      have := on_grids inside _ (grid v (List.mem_range'_1.2 (by omega)) q)
      rwa [run, kept, input _ (by omega), show inputs.length - (s.firstGate - 1 - v) = v by omega] at this
  rw [LoweredUpTo, all, List.take_length, Nat.sub_self, List.drop_zero] at lowered
  have ⟨known, sameForms, sameValues⟩ : ∃ known : List (Lowered X),
      forms = known.map (·.form) ∧ run Expr.value units inputs = known.map (·.value) := by
    have : inputs = (List.range' 1 (s.firstGate - 1)).map X := List.ext_getElem (by simp; omega) fun i h _ => by
      rw [List.getElem_map, List.getElem_range', hX, if_pos (by omega), Nat.add_comm]; simp [h]
    rw [← lowered]
    let first (v : Nat) : Lowered X := ⟨some [(v, 1)], X v, by simp [Lowers]⟩
    refine List.foldl_rel (r := fun (forms : List (Option Form)) (env : List K) =>
        ∃ known : List (Lowered X), forms = known.map (·.form) ∧ env = known.map (·.value))
      ⟨((List.range' 1 (s.firstGate - 1)).map first).reverse,
        by rw [List.map_reverse, List.map_map]; rfl, by rw [List.map_reverse, List.map_map, this]; rfl⟩
      fun unit _ _ _ ⟨known, a, b⟩ => ⟨⟨_, _, m.lower known unit⟩ :: known, by rw [a]; rfl, by rw [b]; rfl⟩
  have lowers := m.lower known; rw [← sameForms, ← sameValues] at lowers
  refine Classical.byContradiction fun fails => ?_
  have ⟨_, e, given⟩ := m.cases lowers domain true (by simpa); rw [facts, List.mem_singleton] at e
  have ⟨c, listed, holds⟩ := m.cases lowers goal false (by simpa); rw [clauses] at listed
  have ⟨k, small, same⟩ := List.getElem_of_mem listed
  refine done K X m _ (.head _) (no_facts.push_all (List.forall_mem_cons.2 ⟨?_, e ▸ given⟩)) k (by simpa) (by simpa [small, same] using holds)
  simp only [decode, Prod.mk.injEq] at one; simp [Holds, form, one]; grind

end System
