--  status: 1
--  says: holds: main :[deadlock free [F]]
--  says: After <stock.put, stock.take, stock.take>, stock raises Constraint_Error
with Ada.Containers.Vectors;
procedure Store is
   package Items is new Ada.Containers.Vectors (Natural, Integer);
   protected Stock is
      procedure Put (Item : Integer);
      procedure Take (Item : out Integer);
   private
      Held : Items.Vector;
   end Stock;
   protected body Stock is
      procedure Put (Item : Integer) is begin Held.Append (Item); end Put;
      procedure Take (Item : out Integer) is
      begin
         Item := Held.Element (Held.First_Index);
         Held.Delete_First;
      end Take;
   end Stock;
   Item : Integer := 1;
begin
   Stock.Put (Item);
   Stock.Take (Item);
   Stock.Take (Item);
end Store;
