<annotation><object><name>cat</name>
<bndbox><xmin>10</xmin><ymin>10</ymin><xmax>40</xmax><ymax>60</ymax></bndbox>
<bndbox><xmin>60</xmin><ymin>10</ymin><xmax>90</xmax><ymax>60</ymax></bndbox>
</object><object><name>dog</name>
<bndbox><xmin>150</xmin><ymin>10</ymin><xmax>190</xmax><ymax>50</ymax></bndbox>
</object></annotation>
