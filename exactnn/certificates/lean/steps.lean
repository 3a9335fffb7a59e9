/-! A checker of refutations, and the proof that it is sound.

Variable 0 is the constant 1, and inputs and gates follow. Each has a value `X v` and a
pre-activation `S v`. Further variables are only pre-activations, with the value 0. A fact says that
`a * S v + c * X v + b` is `≥ 0`, or with the last bit of its code set that it is `< 0`. The facts of
a branch are the digits of one number.

What runs for each step is written with recursors and named operations, which the kernel reduces
several times faster than pattern matching and notation. -/

structure Variable where
  isStep : Bool
  denominator : Nat
  /-- A gate's value is its activation of `S v / denominator`. A term of `S v` is a variable in its
  low 32 bits, and a `signed` weight. -/
  terms : List Nat
  /-- The same form, as `signed` numbers with the variables at which they start. -/
  runs : List (Nat × Nat)
  /-- Unless it is 0, `S v` is a multiple of it. -/
  quantum : Rat

structure System where
  (firstGate gatesEnd count : Nat)
  table : Lean.RArray Variable
  /-- The base of packed forms, and a bound on their coefficients. -/
  (base size : Nat)
  /-- Past the largest field of a fact, and the bits of a whole fact. -/
  (field width : Nat)
  clauses : List (List Nat)

namespace System
variable (s : System) (X : Nat → K)

def get (v : Nat) := s.table.get v
def modulus := s.base ^ s.gatesEnd
def mask := 2 ^ s.width - 1

def total (terms : List Nat) : K := terms.foldr (fun t rest => signed (t / 2 ^ 32) * X (t % 2 ^ 32) + rest) 0
def S (v : Nat) : K := total X (s.get v).terms
def packed (v : Nat) : Nat :=
  (s.get v).runs.foldr (fun r rest => addTimes s.modulus r.1 (s.base ^ r.2) rest) 0 % s.modulus

def varOf (code : Nat) := Nat.mod (Nat.div code 2) s.count
def aOf (code : Nat) := Nat.mod (Nat.div (Nat.div code 2) s.count) s.field
def cOf (code : Nat) := Nat.mod (Nat.div (Nat.div (Nat.div code 2) s.count) s.field) s.field
def bOf (code : Nat) := Nat.mod (Nat.div (Nat.div (Nat.div (Nat.div code 2) s.count) s.field) s.field) s.field
def decode (code : Nat) := (code % 2, s.varOf code, signed (s.aOf code), signed (s.cOf code), signed (s.bOf code))

def form (code : Nat) : K :=
  signed (s.aOf code) * s.S X (s.varOf code) + (signed (s.cOf code) * X (s.varOf code) + signed (s.bOf code))
def Holds (code : Nat) : Prop := if code % 2 = 0 then 0 ≤ s.form X code else s.form X code < 0

/-- The side of a fact that is not negative. -/
def slack (code : Nat) : K := signed (2 + code % 2) * s.form X code

/-- Evaluates `n` first, so that the kernel finds `k n` in its cache. -/
def force (n : Nat) (k : Nat → Nat) : Nat := Nat.rec 0 (fun n _ => k n) (Nat.succ n)

def row (code : Nat) : Nat := force (s.varOf code) fun v =>
  addTimes s.modulus (Nat.add 2 (Nat.mod code 2)) (addTimes s.modulus (s.aOf code) (s.packed v)
    (addTimes s.modulus (s.cOf code) (Nat.pow s.base v) (addTimes s.modulus (s.bOf code) 1 0))) 0
def rowSize := 3 * (s.field * (s.size + 2))

def encode (v a c b : Nat) := 2 * (v + s.count * (a + s.field * (c + s.field * b)))
/-- What holds where a gate is off, and where it is on. -/
def phase (v : Nat) : Bool → List Nat
  | false => [s.encode v 3 0 0, s.encode v 0 2 0, s.encode v 0 3 0]
  | true =>
    let d := 2 * (s.get v).denominator
    (s.encode v 3 0 0 + 1) :: bif (s.get v).isStep then [s.encode v 0 2 3, s.encode v 0 3 2]
      else [s.encode v 3 d 0, s.encode v 2 (d + 1) 0]

def valueQuantum (v : Nat) : Rat :=
  if v = 0 ∨ (s.get v).isStep then 1 else (s.get v).quantum / ((s.get v).denominator : Int)

def Sound (v : Nat) : Prop :=
  let it := s.get v
  let d : Int := it.denominator
  0 < d ∧ (it.terms.map (· / 2 ^ 32)).sum ≤ s.size ∧
  s.packed v = it.terms.foldr (fun t => addTimes s.modulus (t / 2 ^ 32) (s.base ^ (t % 2 ^ 32))) 0 % s.modulus ∧
  if v < s.firstGate then it.terms = [2 * 2 ^ 32 + v] ∧ v < 2 ^ 32 ∧ d = 1 ∧ it.isStep = false ∧ (v = 0 → it.quantum = 0)
  else
    (∀ t ∈ it.terms, t % 2 ^ 32 < min v s.gatesEnd ∧ (it.quantum ≠ 0 →
      s.valueQuantum (t % 2 ^ 32) ≠ 0 ∧ (signed (t / 2 ^ 32) * s.valueQuantum (t % 2 ^ 32) / it.quantum).den = 1)) ∧
    (v < s.gatesEnd →
      (s.phase v false).map s.decode = [(0, v, -1, 0, 0), (0, v, 0, 1, 0), (0, v, 0, -1, 0)] ∧
      (s.phase v true).map s.decode = (1, v, -1, 0, 0) ::
        bif it.isStep then [(0, v, 0, 1, -1), (0, v, 0, -1, 1)] else [(0, v, -1, d, 0), (0, v, 1, -d, 0)])

instance (v : Nat) : Decidable (s.Sound v) := by
  have : DecidableEq (Nat × Nat × Int × Int × Int) := inferInstance
  unfold Sound; dsimp only
  refine @instDecidableAnd _ _ _ (@instDecidableAnd _ _ _ (@instDecidableAnd _ _ _ ?_))
  exact @instDecidableIte _ _ _ _ inferInstance (@instDecidableAnd _ _ inferInstance inferInstance)

def Shaped := 0 < s.base ∧ 0 < s.field ∧ 0 < s.firstGate ∧ s.firstGate ≤ s.gatesEnd ∧ s.gatesEnd ≤ s.count
instance : Decidable s.Shaped := by unfold Shaped; infer_instance
def SoundFrom (start : Nat) := s.Shaped ∧ ∀ v, start ≤ v → v < s.count → s.Sound v

theorem sound_end (h : s.Shaped) : s.SoundFrom s.count := ⟨h, by omega⟩
theorem SoundFrom.extend {s : System} {stop} (h : s.SoundFrom stop) (start)
    (new : ∀ v ∈ List.range' start (stop - start), s.Sound v) : s.SoundFrom start :=
  ⟨h.1, fun v _ _ => by have := h.2 v; have := new v; grind⟩

def gate (v : Nat) : K :=
  bif (s.get v).isStep then step (s.S X v) else relu (s.S X v) / ((s.get v).denominator : Int)

def OnGrid (q : Rat) (x : K) := q ≠ 0 → isMultiple (ofRat q) x

/-- `X` gives each gate its value. -/
structure Model : Prop where
  sound : s.SoundFrom 0
  one : X 0 = 1
  gates : ∀ v, s.firstGate ≤ v → v < s.gatesEnd → X v = s.gate X v
  rest : ∀ v, s.gatesEnd ≤ v → X v = 0
  grid : ∀ v < s.firstGate, OnGrid (s.get v).quantum (X v)

theorem exists_values (h : s.SoundFrom 0) (inputs : Nat → K) (n : Nat) (small : s.firstGate + n ≤ s.count) :
    ∃ X : Nat → K, ∀ v, X v = if v < s.firstGate then inputs v else if v < s.firstGate + n then s.gate X v else 0 := by
  induction n with
  | zero => exact ⟨fun v => if v < s.firstGate then inputs v else 0, by grind⟩
  | succ n ih =>
    have ⟨X, hX⟩ := ih (by omega)
    let Y v := if v = s.firstGate + n then s.gate X v else X v
    have same (terms : List Nat) : (∀ t ∈ terms, t % 2 ^ 32 < s.firstGate + n) → total Y terms = total X terms := by
      induction terms <;> simp only [total, List.foldr, List.forall_mem_cons] at * <;> grind
    have (v) (a : s.firstGate ≤ v) (b : v ≤ s.firstGate + n) : s.gate Y v = s.gate X v := by
      have := (h.2 v (by omega) (by omega)).2.2.2; rw [if_neg (by omega)] at this
      unfold gate S; rw [same _ fun t m => by have := (this.1 t m).1; omega]
    exact ⟨Y, fun v => by have := hX v; grind⟩

variable {s X} (m : s.Model X)
include m

theorem Model.ok {v} (h : v < s.count) : s.Sound v := m.sound.2 v (Nat.zero_le _) h
theorem Model.var_lt (code) : s.varOf code < s.count := Nat.mod_lt _ (by have := m.sound.1; unfold Shaped at this; omega)

theorem Model.denominator_pos {v} (h : v < s.count) : (0 : K) < ((s.get v).denominator : Int) :=
  OrderedRing.pos_intCast_of_pos _ (m.ok h).1

theorem Model.packs_sum {v} (h : v < s.count) : Packs s.base s.gatesEnd X s.size (s.packed v) (s.S X v) := by
  have ⟨_, small, same, _⟩ := m.ok h
  have (terms : List Nat) : Packs s.base s.gatesEnd X (terms.map (· / 2 ^ 32)).sum
      (terms.foldr (fun t => addTimes s.modulus (t / 2 ^ 32) (s.base ^ (t % 2 ^ 32))) 0) (total X terms) := by
    induction terms with
    | nil => exact .zero
    | cons t _ ih => exact (Packs.unit (m.rest _)).add_times _ ih _ (by simp) m.sound.1.1
  simpa [S] using (this (s.get v).terms).combine 1 (s.packed v) (.zero (k := 0)) s.size (by simpa using small)
    (by rw [same]; simpa [modulus] using Int.dvd_self_sub_emod)

theorem Model.packs_row (code) : Packs s.base s.gatesEnd X s.rowSize (s.row code) (s.slack X code) := by
  have ⟨pos, field, _⟩ := m.sound.1
  have small (z : Nat) (k) : z % s.field * k ≤ s.field * k := Nat.mul_le_mul_right _ (Nat.le_of_lt (Nat.mod_lt _ field))
  have b := (Packs.unit (m.rest 0)).add_times (s.bOf code) (.zero (k := 0)) _ (small _ _) pos
  have c := (Packs.unit (m.rest (s.varOf code))).add_times (s.cOf code) b _ (Nat.add_le_add_right (small _ _) _) pos
  have a := (m.packs_sum (m.var_lt code)).add_times (s.aOf code) c (s.field * (s.size + 2))
    (Nat.le_trans (Nat.add_le_add_right (small _ _) _) (by grind)) pos
  have := a.add_times (2 + code % 2) (.zero (k := 0)) s.rowSize (Nat.mul_le_mul_right _ (by omega)) pos
  simp only [m.one, Semiring.mul_one, Semiring.add_zero] at this; exact this

theorem Model.phases {v} (a : s.firstGate ≤ v) (b : v < s.gatesEnd) : ∃ on, ∀ code ∈ s.phase v on, s.Holds X code := by
  have lt : v < s.count := Nat.lt_of_lt_of_le b m.sound.1.2.2.2.2
  have h := (m.ok lt).2.2.2; rw [if_neg (by omega)] at h
  have ⟨off, on⟩ := h.2 b
  have value := m.gates v a b; have pos := m.denominator_pos lt
  let P (d : Nat × Nat × Int × Int × Int) : Prop :=
    let x : K := d.2.2.1 * s.S X d.2.1 + (d.2.2.2.1 * X d.2.1 + d.2.2.2.2)
    if d.1 = 0 then 0 ≤ x else x < 0
  suffices ∃ on, ∀ d ∈ (s.phase v on).map s.decode, P d from this.imp fun _ h code listed => h (s.decode code) (List.mem_map_of_mem listed)
  by_cases s.S X v ≤ 0
  · have : X v = 0 := by simp only [gate, step, relu, max] at value; grind
    exists false; rw [off]; simp [P]; grind
  · exists true; rw [on]; unfold gate at value
    cases kind : (s.get v).isStep <;> simp [kind, P, step, relu, max] at value ⊢
    · have : (((s.get v).denominator : Int) : K) * X v = s.S X v := by grind
      grind
    · grind

theorem Model.on_grid (v) (lt : v < s.count) :
    OnGrid (s.get v).quantum (s.S X v) ∧ (v < s.gatesEnd → OnGrid (s.valueQuantum v) (X v)) := by
  induction v using Nat.strongRecOn with | _ v ih
  have h := (m.ok lt).2.2.2; have pos := m.denominator_pos lt
  have one : (ofRat 1 : K) = 1 := (ofNat_eq 1).symm
  split at h
  next input =>
    have ⟨terms, _, d, kind, _⟩ := h; have grid := m.grid v input
    have : s.S X v = X v := by
      have : (2 * 2 ^ 32 + v) / 2 ^ 32 = 2 ∧ (2 * 2 ^ 32 + v) % 2 ^ 32 = v := by omega
      simp only [S, total, terms, List.foldr, this]; simp [signed]
    refine ⟨this ▸ grid, fun _ => ?_⟩
    by_cases zero : v = 0
    · exact fun _ => ⟨1, by simp [valueQuantum, zero, m.one, one]⟩
    · rwa [show s.valueQuantum v = (s.get v).quantum by simp [valueQuantum, zero, kind, d]; grind]
  next later =>
    have sum : OnGrid (s.get v).quantum (s.S X v) := by
      intro q; have h := h.1; unfold S; generalize (s.get v).terms = terms at h
      induction terms with
      | nil => exact ⟨0, by simp [total]⟩
      | cons t terms rest =>
        have ⟨⟨early, ht⟩, h⟩ := List.forall_mem_cons.1 h; have ⟨nonzero, whole⟩ := ht q
        have ⟨a, ha⟩ := (ih (t % 2 ^ 32) (by omega) (by omega)).2 (by omega) nonzero
        have ⟨b, hb⟩ := rest h
        generalize hr : signed (t / 2 ^ 32) * s.valueQuantum (t % 2 ^ 32) / (s.get v).quantum = r at whole
        have : (r.num : Rat) = r := Rat.ext rfl whole.symm
        have : (ofRat (signed (t / 2 ^ 32) * s.valueQuantum (t % 2 ^ 32)) : K) = ofRat (r.num * (s.get v).quantum) := by
          congr 1; grind
        simp only [ofRat_mul, ← intCast_eq] at this
        exact ⟨a * r.num + b, by simp only [total, List.foldr] at hb ⊢; rw [ha, hb]; simp only [Ring.intCast_add, Ring.intCast_mul]; grind⟩
    refine ⟨sum, fun gate q => ?_⟩
    have : v ≠ 0 := by have := m.sound.1.2.2.1; omega
    rw [m.gates v (by omega) gate]; unfold System.gate valueQuantum at *
    cases kind : (s.get v).isStep <;> simp [kind, this, step, relu, max] at q ⊢ <;> split
    · have ⟨a, ha⟩ := sum (by grind)
      exact ⟨a, by rw [ofRat_div, ← intCast_eq, ha]; grind⟩
    · exact ⟨0, by simp; grind⟩
    · exact ⟨1, by simp [one]⟩
    · exact ⟨0, by simp⟩

omit m
variable (s X)

def factAt (facts i : Nat) := Nat.land (Nat.shiftRight facts (Nat.mul i s.width)) s.mask
def push (facts code : Nat) : Nat :=
  Bool.rec facts (Nat.add (Nat.shiftLeft facts s.width) code) (Nat.ble code s.mask)
def pushAll (facts : Nat) (codes : List Nat) : Nat := codes.rec facts fun code _ rest => s.push rest code
def AllHold (facts : Nat) := ∀ i, s.Holds X (s.factAt facts i)

/-- The sum of `n` facts times multipliers. An entry of `data` is a place among the facts in 24
bits, and then a multiplier up to `most`. -/
def combination (facts most stride n : Nat) : Nat → Nat :=
  n.rec (fun _ => nat_lit 0) fun _ rest data => Nat.add
    (Nat.rec (nat_lit 0) (fun code _ => Nat.mul (Nat.land (Nat.shiftRight data (nat_lit 24)) most) (s.row code))
      (Nat.succ (Nat.land (Nat.shiftRight facts (Nat.mul (Nat.land data (nat_lit 0xffffff)) s.width)) s.mask)))
    (rest (Nat.shiftRight data stride))

/-- Farkas: the facts add up to 0, though the first is strict and has a positive multiplier. -/
def refutesWith (facts most stride n data : Nat) : Bool :=
  Nat.beq (Nat.mod (s.factAt facts (Nat.land data 0xffffff)) 2) 1 &&
  Nat.ble 1 (Nat.land (Nat.shiftRight data 24) most) &&
  Nat.blt (Nat.mul (Nat.succ n) (Nat.mul most s.rowSize)) s.base &&
  Nat.beq (Nat.mod (s.combination facts most stride (Nat.succ n) data) s.modulus) 0

/-- The low 24 bits count the facts after the first, and the next 24 the bits of a multiplier. -/
def refutes (facts x : Nat) : Bool :=
  let bits := Nat.land (Nat.shiftRight x 24) 0xffffff
  s.refutesWith facts (Nat.sub (Nat.shiftLeft 1 bits) 1) (Nat.add bits 24) (Nat.land x 0xffffff) (Nat.shiftRight x 48)

def negation (code : Nat) := Nat.add (Nat.mul 2 (Nat.div code 2)) (Nat.sub 1 (Nat.mod code 2))

/-- No multiple of a quantum lies between two facts. -/
def Adjacent (f g : Nat) : Prop :=
  let q := (s.get (s.varOf f)).quantum; let a := signed (s.aOf f); let b := signed (s.bOf f)
  s.decode f = (0, s.varOf f, a, 0, b) ∧ s.decode g = (0, s.varOf f, -a, 0, -b - q.num) ∧
  a.natAbs = q.den ∧ 0 < q.num ∧ b % q.num = 0
instance (f g : Nat) : Decidable (s.Adjacent f g) := by unfold Adjacent; infer_instance

/-- The facts of a branch, and a bit for each clause that is left. -/
abbrev Goal := Nat × Nat
def Refuted (goal : Goal) : Prop :=
  s.AllHold X goal.1 → ∀ k, goal.2.testBit k → ¬ ∀ code ∈ s.clauses.getD k [], s.Holds X code

/-- What is left of a goal after a step, which is a kind, a fact or a clause `f`, and `data`. -/
def after (facts left : Nat) (rest : List Goal) (kind f data : Nat) : List Goal :=
  let failed := (facts, left) :: rest
  let proved := (s.push facts f, left) :: rest
  let otherwise := s.push facts (negation f)
  bif Nat.beq kind 0 then -- a lemma
    bif s.refutes otherwise data then proved else failed
  else bif Nat.beq kind 1 then -- a lemma about a gate, with a refutation for each phase
    bif Nat.ble s.firstGate (s.varOf f) && Nat.blt (s.varOf f) s.gatesEnd &&
      s.refutes (s.pushAll otherwise (s.phase (s.varOf f) false)) (Nat.shiftRight data (Nat.land data 0xffffff)) &&
      s.refutes (s.pushAll otherwise (s.phase (s.varOf f) true)) (Nat.shiftRight data 24) then proved else failed
  else bif Nat.beq kind 2 then -- a leaf
    bif s.refutes facts data then rest else failed
  else bif Nat.beq kind 3 then (otherwise, left) :: proved -- a split
  else bif Nat.beq kind 4 then -- a split between multiples
    bif s.Adjacent f data then (s.push facts data, left) :: proved else failed
  else bif Nat.beq kind 5 then -- a clause is supposed
    (s.pushAll facts (s.clauses.getD f []), left) :: (facts, Nat.xor left (Nat.shiftLeft 1 f)) :: rest
  else bif Nat.beq left 0 then rest else failed

/-- The bits after the kind count the steps, since the kernel hashes a number by its low bits. -/
def advance (x : Nat) (goals : List Goal) : List Goal :=
  goals.rec [] fun goal rest _ => goal.rec fun facts left => s.after facts left rest
    (Nat.land x 7) (Nat.land (Nat.shiftRight x 24) s.mask) (Nat.shiftRight x (Nat.add s.width 24))

/-- Each list of goals is evaluated before the next step, which keeps the kernel's stack short. -/
def follow (steps : List Nat) : List Goal → List Goal :=
  steps.rec id fun x _ later goals => (s.advance x goals).rec [] fun goal rest _ => id (later (goal :: rest))

variable {s X}

theorem fact_at (facts i) : s.factAt facts i = facts / 2 ^ (i * s.width) % 2 ^ s.width := by
  simp [factAt, mask, Nat.shiftRight_eq_div_pow]

theorem no_facts : s.AllHold X 0 := by
  have (n : Nat) : Nat.div 0 n = 0 ∧ Nat.mod 0 n = 0 := ⟨Nat.zero_div n, Nat.zero_mod n⟩
  simp [AllHold, fact_at, Holds, form, aOf, bOf, cOf, this, signed]

theorem AllHold.push {facts code} (h : s.AllHold X facts) (new : s.Holds X code) : s.AllHold X (s.push facts code) := by
  unfold System.push; cases small : Nat.ble code s.mask
  · exact h
  have small : code < 2 ^ s.width := Nat.lt_of_le_sub_one (Nat.two_pow_pos _) (Nat.le_of_ble_eq_true small)
  intro i; show s.Holds X (s.factAt (facts <<< s.width + code) i)
  rw [fact_at, Nat.shiftLeft_eq]; cases i with
  | zero => simpa [Nat.mod_eq_of_lt small] using new
  | succ i =>
    rw [Nat.succ_mul, Nat.add_comm (i * _), Nat.pow_add, ← Nat.div_div_eq_div_mul, Nat.add_comm,
      Nat.add_mul_div_right _ _ (Nat.two_pow_pos _), Nat.div_eq_of_lt small, Nat.zero_add, ← fact_at]
    exact h i

theorem AllHold.push_all {facts} {codes : List Nat} (h : s.AllHold X facts) (new : ∀ code ∈ codes, s.Holds X code) :
    s.AllHold X (s.pushAll facts codes) := by
  induction codes with
  | nil => exact h
  | cons _ _ ih => have ⟨a, b⟩ := List.forall_mem_cons.1 new; exact (ih b).push a

theorem Holds.slack {code} (h : s.Holds X code) : 0 ≤ s.slack X code ∧ (code % 2 = 1 → 0 < s.slack X code) := by
  unfold Holds at h; unfold System.slack
  rcases Nat.mod_two_eq_zero_or_one code with e | e <;> simp [e, signed, Nat.beq] at h ⊢ <;> grind

theorem holds_or_negation (code) : s.Holds X code ∨ s.Holds X (negation code) := by
  have : negation code = 2 * (code / 2) + (1 - code % 2) := rfl
  have same : Nat.div (negation code) 2 = Nat.div code 2 := by show _ / 2 = _ / 2; omega
  have : s.form X (negation code) = s.form X code := by simp only [form, aOf, bOf, cOf, varOf, same]
  unfold Holds; grind

include m

theorem Model.not_refuted {facts x} (h : s.AllHold X facts) : s.refutes facts x = false := by
  suffices ∀ most stride n data, ¬ s.refutesWith facts most stride n data from Bool.eq_false_iff.2 (this _ _ _ _)
  intro most stride n data
  have add {n data y} (p : Packs s.base s.gatesEnd X (n * (most * s.rowSize)) (s.combination facts most stride n (data >>> stride)) y) :
      Packs s.base s.gatesEnd X ((n + 1) * (most * s.rowSize)) (s.combination facts most stride (n + 1) data)
        (((data >>> 24 &&& most : Nat) : Int) * s.slack X (s.factAt facts (data &&& 0xffffff)) + y) := by
    have := Nat.mul_le_mul_right s.rowSize (Nat.and_le_right (n := data >>> 24) (m := most))
    refine (m.packs_row _).combine _ _ p _ (by rw [Int.natAbs_natCast, Nat.succ_mul]; omega) ⟨0, ?_⟩
    rw [Int.mul_zero, Int.sub_eq_zero, ← Int.natCast_mul, ← Int.natCast_add]; rfl
  have sum (n) : ∀ data, ∃ y, 0 ≤ y ∧ Packs s.base s.gatesEnd X (n * (most * s.rowSize)) (s.combination facts most stride n data) y := by
    induction n with
    | zero => exact fun _ => ⟨0, by grind, .zero⟩
    | succ n ih =>
      intro data; have ⟨y, _, p⟩ := ih (data >>> stride)
      have := OrderedRing.mul_nonneg (OrderedRing.nonneg_intCast_of_nonneg (data >>> 24 &&& most : Nat) (by omega)) (h (data &&& 0xffffff)).slack.1
      exact ⟨_, by grind, add p⟩
  simp only [refutesWith, Bool.and_eq_true, Nat.beq_eq, Nat.ble_eq, Nat.blt_eq]
  intro ⟨⟨⟨strict, used⟩, small⟩, zero⟩; have ⟨y, _, p⟩ := sum n (data >>> stride)
  have := OrderedRing.mul_pos (OrderedRing.pos_intCast_of_pos (data >>> 24 &&& most : Nat) (Int.natCast_pos.2 used)) ((h (data &&& 0xffffff)).slack.2 strict)
  have := (add p).eq_zero small zero
  grind

theorem Model.adjacent {f g} (h : s.Adjacent f g) : s.Holds X f ∨ s.Holds X g := by
  have ⟨hf, hg, den, pos, whole⟩ := h
  have ⟨z, hz⟩ := (m.on_grid _ (m.var_lt f)).1 (by intro h; simp [h] at pos)
  have ⟨k, hk⟩ := Int.dvd_of_emod_eq_zero whole
  simp only [decode, Prod.mk.injEq] at hf hg
  generalize (s.get (s.varOf f)).quantum = q at *
  have scaled : ((q.den : Int) : K) * s.S X (s.varOf f) = (z * q.num : Int) := by
    have : (ofRat (((q.den : Int) : Rat) * q) : K) = ofRat q.num := by
      have := Rat.mkRat_eq_div q.num q.den; rw [Rat.mkRat_self] at this
      have : (q.den : Rat) ≠ 0 := by simp [q.den_nz]
      rw [Rat.intCast_natCast]; congr 1; grind
    simp only [ofRat_mul, ← intCast_eq] at this; rw [hz, Ring.intCast_mul]; grind
  have ⟨n, hn⟩ : ∃ n : Int, s.form X f = (n * q.num : Int) := by
    rcases Int.natAbs_eq (signed (s.aOf f)) with e | e <;> rw [den] at e
    · exact ⟨z + k, by simp [form, hf, e, hk] at scaled ⊢; grind⟩
    · exact ⟨-z + k, by simp [form, hf, e, hk] at scaled ⊢; grind⟩
  have other : s.form X g = ((-n + -1) * q.num : Int) := by
    simp [form, hf, hg, Ring.intCast_sub] at hn ⊢; grind
  simp only [Holds, hf.1, hg.1, if_true, hn, other]
  exact (by omega : 0 ≤ n ∨ 0 ≤ -n + -1).imp
    (fun h => OrderedRing.nonneg_intCast_of_nonneg _ (Int.mul_nonneg h (by omega)))
    (fun h => OrderedRing.nonneg_intCast_of_nonneg _ (Int.mul_nonneg h (by omega)))

theorem Model.after {facts left rest kind f data} (h : ∀ goal ∈ s.after facts left rest kind f data, s.Refuted X goal) :
    ∀ goal ∈ (facts, left) :: rest, s.Refuted X goal := by
  have sides (all : s.AllHold X facts) := (holds_or_negation (s := s) (X := X) f).imp all.push all.push
  simp only [System.after, Bool.cond_eq_ite] at h
  repeat' split at h
  all_goals first | exact h | simp only [List.forall_mem_cons] at h ⊢
  next c => exact ⟨fun all => (sides all).elim h.1 fun o => by simp [m.not_refuted o] at c, h.2⟩
  next c =>
    refine ⟨fun all => (sides all).elim h.1 fun o => ?_, h.2⟩
    simp only [Bool.and_eq_true, Nat.ble_eq, Nat.blt_eq] at c
    have ⟨on, p⟩ := m.phases c.1.1.1 c.1.1.2
    cases on <;> simp [m.not_refuted (o.push_all p)] at c
  next c => exact ⟨fun all => by simp [m.not_refuted all] at c, h⟩
  next => exact ⟨fun all => (sides all).elim h.2.1 h.1, h.2.2⟩
  next c => exact ⟨fun all => ((m.adjacent (of_decide_eq_true c)).imp all.push all.push).elim h.2.1 h.1, h.2.2⟩
  next =>
    refine ⟨fun all k bit holds => ?_, h.2.2⟩
    by_cases e : f = k
    · exact h.1 (all.push_all (e ▸ holds)) k bit holds
    · exact h.2.1 all k (by simpa [Nat.one_shiftLeft, Nat.testBit_two_pow, e] using bit) holds
  next c => exact ⟨fun _ k bit => by simp [Nat.eq_of_beq_eq_true c] at bit, h⟩

omit m
variable (s)

def Done (goals : List Goal) := ∀ (K : Type) [OrderedField K] (X : Nat → K), s.Model X → ∀ goal ∈ goals, s.Refuted X goal

theorem done : s.Done [] := fun _ _ _ _ => nofun

/-- A long proof is cut into parts, so that the kernel can empty its cache between them. -/
theorem Done.before {s : System} {later} (h : s.Done later) (steps goals) (e : (s.follow steps goals == later) = true) :
    s.Done goals := by
  intro K _ X m; have h := h K X m; rw [← eq_of_beq e] at h; clear e
  induction steps generalizing goals with
  | nil => exact h
  | cons x steps ih =>
    have h : ∀ goal ∈ s.advance x goals, s.Refuted X goal := by
      change ∀ goal ∈ ((s.advance x goals).rec [] fun goal rest _ => s.follow steps (goal :: rest) : List Goal), _ at h
      generalize s.advance x goals = next at h
      exact match next with | [] => nofun | _ :: _ => ih _ h
    exact match goals with | [] => nofun | _ :: _ => m.after h

end System
