--  check: main :[deadlock free [F]]
--  status: 2
--  says: the deallocation of a protected object
with Ada.Unchecked_Deallocation;
procedure Freed is
   protected type Gate is entry Wait; entry Has_Waiter; end Gate;
   protected body Gate is
      entry Wait when False is begin null; end Wait;
      entry Has_Waiter when Wait'Count > 0 is begin null; end Has_Waiter;
   end Gate;
   type Ref is access Gate;
   procedure Free is new Ada.Unchecked_Deallocation (Gate, Ref);
   G : Ref := new Gate;
   task T;
   task body T is
   begin
      G.Wait;
   exception
      when Program_Error => null;
   end T;
begin
   G.Has_Waiter;
   Free (G);
end Freed;
