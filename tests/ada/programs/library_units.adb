--  check: main :[deadlock free]
--  status: 0
--  says: `Constraint_Error` may be raised here
with Ada.Command_Line, Ada.Task_Attributes, Ada.Unchecked_Deallocation;
procedure Units is
   package Marks is new Ada.Task_Attributes (Integer, 0);
   type Link is access Integer;
   procedure Free is new Ada.Unchecked_Deallocation (Integer, Link);
   Cell : Link := new Integer'(1);
begin
   Free (Cell);
   pragma Assert (Cell = null);
   Marks.Set_Value (Marks.Value);
   if Ada.Command_Line.Argument_Count > 0 then
      Marks.Set_Value (Integer'Value (Ada.Command_Line.Argument (1)));
   end if;
end Units;
